// What `make install` and `make deb` deliver works outside the checkout. Both take this build's programs.
#include "reader_node/command/command.h"
#include "tests/support/fixture.h"

#include <sys/stat.h>

static const char *output_of(Process *process) {
    assert_int_equal(process_wait_within(process, 3 * PATIENCE_SECONDS), 0);
    return process_output(process);
}

static const char *shell_with(Fixture *fixture, const char *script, const char *const arguments[static 2]) {
    return output_of(fixture_start(
        fixture, WORDS("bash", "-eo", "pipefail", "-c", script, "bash", arguments[0], arguments[1]),
        WORDS()));
}

// The one or two further arguments are the script's $1 and $2.
#define shell(fixture, script, ...) shell_with(fixture, script, WORDS(__VA_ARGS__))

static Process *make(Fixture *fixture, const char *target, const char *variable, const char *another) {
    g_autofree char *build = built_path("");
    return fixture_start(
        fixture, WORDS("make", "-s", fixture_text(fixture, "BUILD=%s", build), target, variable, another),
        WORDS("MAKEFLAGS", "PREFIX", "DESTDIR", "SYSCONFDIR"));
}

static const char *in(Fixture *fixture, const char *folder, const char *name) {
    return fixture_text(fixture, "%s/%s", folder, name);
}

static void assert_runs_the_ledger_job(Fixture *fixture, const char *prefix) {
    ledger_generate(fixture->db, "ledger", (LedgerShape){.entries = 2000});
    shell(
        fixture,
        "cd $TMPDIR; sed \"s/bank\\./$2./\" \"$1\"/share/doc/chunkline/examples/ledger-stats.yaml >job.yaml\n"
        "\"$1\"/bin/chunkline run job.yaml from=2024-03-01 to=2024-03-08",
        prefix, fixture->db_name);
    assert_true(assert_equals_pipeline(
                    fixture->db, "ledger_daily", "ledger",
                    "{'$match': {'kind': {'$ne': 'void'}, 'at': {'$gte': {'$date': '2024-02-29T15:00:00Z'}, "
                    "'$lt': {'$date': '2024-03-07T15:00:00Z'}}}}, "
                    "{'$group': {'_id': {'day': {'$dateTrunc': {'date': '$at', 'unit': 'day', 'timezone': "
                    "'Asia/Seoul'}}, 'account': '$account'}, 'entries': {'$sum': 1}, 'total': {'$sum': "
                    "'$amount'}}}") > 0);
}

static void assert_builds_and_runs_a_plugin(Fixture *fixture, const char *prefix) {
    db_insert(fixture->db, "cards", "{'_id': 1, 'card': '4111111111111111'}");
    fixture_file(
        fixture, "cards.yaml",
        "{job: cards, steps: [{name: mask, read: {collection: @db.cards}, process: [{plugin: cards}], "
        "write: {collection: @db.masked}}]}");
    shell(fixture,
          "cd $TMPDIR; export PKG_CONFIG_PATH=$1/share/pkgconfig\n"
          "export CHUNKLINE_PLUGINS=$(pkg-config $2 --variable=plugindir chunkline)\n"
          "gcc -shared -fPIC -o $CHUNKLINE_PLUGINS/cards.so \"$1\"/share/doc/chunkline/examples/cards.c "
          "$(pkg-config $2 --cflags chunkline) $(pkg-config --cflags --libs libbson-1.0)\n"
          "\"$1\"/bin/chunkline run cards.yaml",
          // The package is not where it expects to be.
          prefix,
          g_str_has_suffix(prefix, "/usr") ? fixture_text(fixture, "--define-variable=prefix=%s", prefix)
                                           : "");
    assert_int_equal(db_count(fixture->db, "masked", "{'card': '1111'}"), 1);
}

static void assert_private(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, S_IRUSR | S_IWUSR);
}

static const char *man_page(Fixture *fixture, const char *prefix, const char *name) {
    return shell(fixture, "groff -man -ww -Tascii -P-cbou -rLL=300n \"$1/share/man/man1/$2.1\" 2>&1", prefix,
                 name);
}

static void assert_man_pages_follow_the_tables(Fixture *fixture, const char *prefix) {
    const char *page = man_page(fixture, prefix, "chunkline");
    for (const Command *command = COMMANDS; command->name; command++) {
        assert_contains(page, fixture_text(fixture, "chunkline %s%s%s\n", command->name,
                                           *command->operands ? " " : "", command->operands));
    }
    static const struct {
        const char *name;
        Node node;
    } PAGES[] = {{"chunkline", NODE_READER},
                 {"chunkline-reader", NODE_READER},
                 {"chunkline-worker", NODE_WORKER},
                 {"chunkline-broker", NODE_BROKER}};
    for (size_t index = 0; index < G_N_ELEMENTS(PAGES); index++) {
        page = man_page(fixture, prefix, PAGES[index].name);
        assert_null(strstr(page, "troff:"));
        assert_contains(page, "Chunkline " CHUNKLINE_VERSION);
        for (const Variable *variable = VARIABLES; variable->name; variable++) {
            bool listed = strstr(page, fixture_text(fixture, "  %s\n", variable->name));
            assert_int_equal(listed, (variable->nodes & PAGES[index].node) != 0);
        }
    }
}

// `line` ends with the word that is being completed.
static const char *completions(Fixture *fixture, const char *prefix, const char *line) {
    return shell(
        fixture,
        "set +e; cd $TMPDIR; source \"$1\"/share/bash-completion/completions/chunkline\n"
        "readarray -d ' ' -t COMP_WORDS < <(printf '%s ' \"$2\"); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
        "_chunkline chunkline \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; printf '%s\\n' "
        "\"${COMPREPLY[@]}\"",
        prefix, line);
}

static void assert_completion_follows_the_table(Fixture *fixture, const char *prefix) {
    const char *commands = completions(fixture, prefix, "chunkline ");
    for (const Command *command = COMMANDS; command->name; command++) {
        assert_contains(commands, fixture_text(fixture, "%s\n", command->name));
        const char *options =
            completions(fixture, prefix, fixture_text(fixture, "chunkline %s --", command->name));
        for (const char *const *flag = command->flags; *flag; flag++) {
            assert_contains(options, *flag);
        }
    }
    fixture_file(fixture, "job.txt", "not a job");
    assert_string_equal(completions(fixture, prefix, "chunkline run --again jo"), "job.yaml\n");
    assert_string_equal(completions(fixture, prefix, "chunkline preview --items = 5 jo"), "job.yaml\n");
    assert_string_equal(completions(fixture, prefix, "chunkline throttle cards ra"), "rate=\n");
    assert_string_equal(completions(fixture, prefix, "chunkline replay jo"), "\n");
    assert_string_equal(completions(fixture, prefix, "chunkline replay cards jo"), "job.yaml\n");
    assert_string_equal(completions(fixture, prefix, "chunkline nonsense jo"), "\n");
}

static void an_installation_works_and_can_be_removed(Fixture *fixture) {
    const char *prefix = in(fixture, fixture->folder, "opt");
    const char *setting = fixture_text(fixture, "PREFIX=%s", prefix);
    output_of(make(fixture, "install", setting, nullptr));
    assert_runs_the_ledger_job(fixture, prefix);
    assert_builds_and_runs_a_plugin(fixture, prefix);
    assert_man_pages_follow_the_tables(fixture, prefix);
    assert_completion_follows_the_table(fixture, prefix);
    assert_string_equal(
        shell(fixture, "sed -n 's/^ExecStart=//p' \"$1\"/lib/systemd/system/* | xargs -I{} env {} --version",
              prefix),
        "chunkline-broker " CHUNKLINE_VERSION "\nchunkline-reader " CHUNKLINE_VERSION
        "\nchunkline-worker " CHUNKLINE_VERSION "\n");
    assert_string_equal(
        shell(fixture, "cd \"$1\"; ! grep -rE '@[A-Z_]+@' lib/systemd share/{man,pkgconfig,bash-completion}",
              prefix),
        "");
    assert_private(in(fixture, prefix, "etc/chunkline/chunkline.env"));

    fixture_file(fixture, "opt/etc/chunkline/chunkline.env", "CHUNKLINE_THREADS=3\n");
    output_of(make(fixture, "install", setting, nullptr));
    output_of(make(fixture, "uninstall", setting, nullptr));
    assert_string_equal(
        shell(fixture, "cd \"$1\"; find . -type f | sort; cat etc/chunkline/chunkline.env", prefix),
        "./etc/chunkline/chunkline.env\n./lib/chunkline/plugins/cards.so\nCHUNKLINE_THREADS=3\n");
}

static void a_prefix_that_a_unit_cannot_name_is_refused(Fixture *fixture) {
    const char *stage = fixture_text(fixture, "DESTDIR=%s/stage/", fixture->folder);
    for (const char *const *prefix = WORDS("PREFIX=relative", "PREFIX=/two words"); *prefix; prefix++) {
        Process *refused = make(fixture, "install", *prefix, stage);
        assert_exits(refused, 2);
        assert_contains(process_log(refused), "must be absolute paths");
    }
    assert_false(g_file_test(in(fixture, fixture->folder, "stage"), G_FILE_TEST_EXISTS));
}

static void the_package_works_once_unpacked(Fixture *fixture) {
    output_of(make(fixture, "deb", fixture_text(fixture, "DEB_FOLDER=%s", fixture->folder), nullptr));
    const char *root = in(fixture, fixture->folder, "root");
    const char *control = shell(
        fixture, "dpkg-deb --raw-extract $TMPDIR/*.deb \"$1\"; cat \"$1\"/DEBIAN/{control,conffiles}", root);
    assert_contains(control, "\nVersion: " CHUNKLINE_VERSION "\n");
    assert_contains(control, "\n/etc/chunkline/chunkline.env\n");
    assert_true(g_regex_match_simple("\nDepends: .*libmongoc.*libzmq.*tzdata\n", control, 0, 0));
    assert_private(in(fixture, root, "etc/chunkline/chunkline.env"));
    assert_contains(shell(fixture, "cat \"$1\"/usr/lib/systemd/system/chunkline-worker.service", root),
                    "\nExecStart=/usr/bin/chunkline-worker\n");
    assert_runs_the_ledger_job(fixture, in(fixture, root, "usr"));
    assert_builds_and_runs_a_plugin(fixture, in(fixture, root, "usr"));
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(an_installation_works_and_can_be_removed),
        END_TO_END(a_prefix_that_a_unit_cannot_name_is_refused),
        END_TO_END(the_package_works_once_unpacked),
    };
    return RUN_END_TO_END(tests);
}
