#include "tests/chaos/node_faults.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "tests/support/give_up.h"

static Process *victim(const Scene *scene) {
    return scene->nodes->on[scene->host];
}

static void outlast_lease(Scene *scene) {
    scene_pause(scene, scene->lease_ms + 300, (2 * scene->lease_ms) + 300);
}

bool kill_node(Scene *scene) {
    return process_stop(victim(scene), SIGKILL) == 128 + SIGKILL;
}

void restart_node(Scene *scene) {
    scene_pause(scene, 0, 500);
    nodes_restart(scene->nodes, scene->host);
}

bool freeze_node(Scene *scene) {
    process_signal(victim(scene), SIGSTOP);
    return process_running(victim(scene));
}

void wake_node(Scene *scene) {
    outlast_lease(scene);
    process_signal(victim(scene), SIGCONT);
}

void start_second_reader(Scene *scene) {
    scene_pause(scene, 0, scene->lease_ms);
    scene->old_reader = nodes_replace(scene->nodes, HOST_READER);
}

// It must find out by itself that it is not wanted, and may claim success only for a step that it completed.
void wake_old_reader(Scene *scene) {
    g_autoptr(Process) reader = g_steal_pointer(&scene->old_reader);
    process_signal(reader, SIGCONT);
    int code = process_wait(reader);
    bool finished = (code == 0 || code == 4) && !nodes_are_at_work(scene->nodes);
    if (code != 1 && code != 5 && !finished) {
        give_up("the reader that woke exited with %d", code);
    }
}

bool unplug_node(Scene *scene) {
    host_set_unplugged(scene->host, true);
    return true;
}

void plug_node_in(Scene *scene) {
    outlast_lease(scene);
    host_set_unplugged(scene->host, false);
}

static void set_all_deaf(bool deaf) {
    for (Host host = HOST_READER; host < HOST_COUNT; host++) {
        host_set_deaf_to_servers(host, deaf);
    }
}

bool cut_database_off(Scene *) {
    set_all_deaf(true);
    return true;
}

void let_database_through(Scene *scene) {
    outlast_lease(scene);
    set_all_deaf(false);
}

// It has struck if the reader fails and says why. The rest of the file may also fit into its last block.
bool fill_disk(Scene *scene) {
    g_autofree char *path = g_build_filename(scene->output_folder, "ballast", nullptr);
    int ballast = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (ballast < 0) {
        give_up("%s: %s", path, g_strerror(errno));
    }
    static const char BLOCK[4096];
    while (write(ballast, BLOCK, sizeof BLOCK) > 0) {
    }
    close(ballast);
    int code = process_wait(victim(scene));
    unlink(path);
    return code == 1 && strstr(process_log(victim(scene)), g_strerror(ENOSPC));
}
