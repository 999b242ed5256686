#include "tests/chaos/hosts.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "tests/support/give_up.h"
#include "tests/support/process.h"

static const char *const ADDRESSES[HOST_COUNT] = {"10.77.0.2", "10.77.0.3", "10.77.0.4", "10.77.0.5"};
static const char *log_folder;

// `ip netns` keeps its names in /run.
static bool isolate(void) {
    return unshare(CLONE_NEWNET | CLONE_NEWNS) == 0 &&
           mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("tmpfs", "/run", "tmpfs", 0, "size=1m") == 0;
}

bool hosts_are_allowed(void) {
    pid_t child = fork();
    if (child == 0) {
        _exit(isolate() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

[[gnu::format(printf, 1, 2)]] static void ip(const char *format, ...) {
    FORMAT_ARGUMENTS(arguments, format);
    g_autofree char *line = g_strconcat("ip ", arguments, nullptr);
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    g_autoptr(Process) process = process_start(log_folder, (const char *const *)words, WORDS());
    if (process_wait(process) != 0) {
        give_up("%s: %s", line, process_log(process));
    }
}

void hosts_make(const char *folder) {
    if (!isolate()) {
        give_up("cannot make namespaces: %s", g_strerror(errno));
    }
    log_folder = folder;
    ip("link set dev lo up");
    ip("link add name hub up type bridge");
    ip("address add %s/24 dev hub", hosts_server_address());
    for (Host host = 0; host < HOST_COUNT; host++) {
        ip("netns add host%d", host);
        ip("link add name port%d up master hub type veth peer name cable netns host%d", host, host);
        ip("-netns host%d address add %s/24 dev cable", host, ADDRESSES[host]);
        ip("-netns host%d link set dev cable up", host);
    }
}

bool hosts_are_made(void) {
    return log_folder != nullptr;
}

const char *hosts_server_address(void) {
    return hosts_are_made() ? "10.77.0.1" : "127.0.0.1";
}

const char *host_address(Host host) {
    return hosts_are_made() ? ADDRESSES[host] : "127.0.0.1";
}

char **host_command(Host host, const char *program) {
    g_autofree char *network = g_strdup_printf("--net=/run/netns/host%d", host);
    return g_strdupv((char **)(hosts_are_made() ? WORDS("nsenter", network, program) : WORDS(program)));
}

// A link that went down would tell the host at once.
void host_set_unplugged(Host host, bool unplugged) {
    ip("link set dev port%d %s", host, unplugged ? "nomaster" : "master hub");
}

void host_set_deaf_to_servers(Host host, bool deaf) {
    ip("route %s blackhole %s", deaf ? "add" : "delete", ADDRESSES[host]);
}

void disk_mount(const char *folder) {
    if (mount("tmpfs", folder, "tmpfs", 0, "size=2m") != 0) {
        give_up("cannot mount %s: %s", folder, g_strerror(errno));
    }
}

void disk_unmount(const char *folder) {
    if (umount(folder) != 0) {
        give_up("cannot unmount %s: %s", folder, g_strerror(errno));
    }
}
