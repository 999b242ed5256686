// What `preview` shows, and that a run then does the same.
#include "tests/support/copying.h"

#define PREVIEW(fixture, ...) process_output(exited(start_chunkline(fixture, "preview", __VA_ARGS__), 0))

static void items_are_shown_as_a_diff_with_their_fates(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'n': '7', 'memo': 'x', 'owner': {'name': 'a', 'age': 3}}, {'_id': 2, 'n': '8'},"
              "{'_id': 3, 'n': 'nine', 'memo': 'z'}, {'_id': 4, 'void': true}");
    const char *job =
        COPY_JOB(fixture, .read = "filter: {void: {$ne: true}}",
                 .process = "{$match: {memo: {$exists: true}}}, {$unset: memo},"
                            "{$set: {n: {$toLong: $n}, owner.age: 4, fee: {$numberDecimal: 1.10}}}");
    const char *output = PREVIEW(fixture, job);
    assert_contains(output, fixture_text(fixture, "job copying\n\n"
                                                  "step copy: insert from @db.source into @db.target\n"
                                                  "  sample     3 items; there are no more\n\n"
                                                  "  _id 1: inserted\n"
                                                  "      _id: 1 (int)\n"
                                                  "    ~ n: \"7\" (string) -> 7 (long)\n"
                                                  "    - memo: \"x\"\n"
                                                  "      owner.name: \"a\"\n"
                                                  "    ~ owner.age: 3 -> 4 (int)\n"
                                                  "    + fee: 1.10 (decimal)\n\n"
                                                  "  _id 2: filtered by stage 1, $match { \"memo\" : "));
    assert_contains(output, "  _id 3: rejected by stage 3, $set: ");
    assert_contains(output, "  total      1 inserted, 1 filtered, 1 rejected\n"
                            "  warning    the step would fail, as its skip_limit is 0\n");
    assert_fails(start_chunkline(fixture, "run", job), "_id 3");
}

static void an_upsert_is_judged_as_the_run_counts_it(Fixture *fixture) {
    db_insert(
        fixture->db, "source",
        "{'_id': 1, 'code': 'a', 'n': 1}, {'_id': 2, 'code': 'b', 'n': 2}, {'_id': 3, 'code': 'c', 'n': 3},"
        "{'_id': 4, 'code': 'c', 'n': 3}, {'_id': 5}, {'_id': 11, 'code': 'd'}");
    db_insert(fixture->db, "target", "{'_id': 11, 'code': 'a', 'n': 1}, {'_id': 12, 'code': 'b', 'n': 9}");
    create_unique_index(fixture->db, "target", "'code': 1");
    const char *job =
        COPY_JOB(fixture, .write = "mode: upsert, key: [code]", .skip_limit = 2, .chunk_size = 1);
    const char *output = PREVIEW(fixture, job, "--items=9");
    assert_contains(output, "  _id 1: unchanged\n    ~ _id: 1 -> 11 (int)\n");
    assert_contains(output, "    against the document that it replaces:\n    ~ n: 9 -> 2 (int)\n");
    assert_contains(output, "  _id 5: rejected in writing: its key field `code` is missing");
    assert_contains(output, "_id 11 is taken in the index _id_, by ");
    assert_true(g_str_has_suffix(output, "  total      1 inserted, 1 replaced, 2 unchanged, 2 rejected\n"));
    assert_event(run_job(fixture, job, 0), "step.finished",
                 "{'written': 2, 'unchanged': 2, 'write_skips': 2}");
    assert_contains(PREVIEW(fixture, job), "has completed; this is what `run --again` would do");
}

static void an_insert_meets_the_keys_and_the_validator_of_the_target(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}, {'_id': 3, 'n': 2}, {'_id': 4, 'n': -4}, {'_id': 5, "
              "'n': 1}");
    db_do(fixture->db,
          "{'create': 'target', 'validator': {'$jsonSchema': {'properties': {'n': {'minimum': 0}}}}}");
    db_insert(fixture->db, "target", "{'_id': 1, 'n': 9}");
    create_unique_index(fixture->db, "target", "'n': 1");
    const char *job = COPY_JOB(fixture, .skip_limit = 3);
    const char *output = PREVIEW(fixture, job);
    assert_contains(output, "_id 1 is taken in the index _id_, by a document of the target\n");
    assert_contains(output, "n 2 is taken in the index unique, by an earlier result\n");
    assert_contains(output, "  _id 4: rejected in writing: its result fails the target's validator\n");
    assert_contains(output, "  total      2 inserted, 3 rejected\n");
    assert_event(run_job(fixture, job, 0), "step.finished", "{'written': 2, 'write_skips': 3}");
}

static void the_other_modes_say_what_becomes_of_the_target(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}, {'_id': 3, 'n': 3}, {'_id': 4, 'n': 40}");
    db_insert(fixture->db, "target", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 5}, {'_id': 3, 'n': 30}");
    const struct {
        Copy copy;
        const char *total;
    } cases[] = {
        {{.write = "mode: delete"}, "3 deleted, 1 unchanged (not in the target)\n"},
        {{.process = "{$set: {n: {$min: [$n, 2]}}}", .target = "@db.source", .write = "mode: update"},
         "2 updated, 2 unchanged\n"},
        {{.write = "mode: rebuild"}, "1 inserted, 2 replaced, 1 written again as it is\n"},
        {{.write = "mode: rebuild, scope: {n: {$lt: 10}}"},
         "1 replaced, 1 written again as it is, 2 rejected\n"},
        {{.process = "{$set: {_id: 0}}", .write = "mode: rebuild"}, "1 inserted, 3 rejected\n"}};
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        assert_contains(PREVIEW(fixture, copy_job(fixture, cases[index].copy)),
                        fixture_text(fixture, "  total      %s", cases[index].total));
    }
}

static void unwound_and_joined_results_get_the_ids_that_a_run_gives(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'parts': [5, 6]}, {'_id': 2, 'parts': []}");
    db_insert(fixture->db, "parts", "{'_id': 5, 'name': 'bolt'}");
    const char *job =
        COPY_JOB(fixture, .process = "{$unwind: $parts}, {$unset: _id}, {$lookup: {from: parts, "
                                     "localField: parts, foreignField: _id, as: found}}");
    const char *output = PREVIEW(fixture, job);
    assert_contains(
        output,
        "    ~ parts: [ 5, 6 ] (array) -> 5 (int)\n    + found: [ { \"_id\" : 5, \"name\" : \"bolt\" } ]\n");
    assert_contains(output, "  _id 2: filtered by stage 1, $unwind\n");
    run_job(fixture, job, 0);
    g_autoptr(bson_t) second = db_first(
        fixture->db, "target", "{'$match': {'parts': 6}}, {'$project': {'id': {'$toString': '$_id'}}}");
    assert_contains(output,
                    fixture_text(fixture,
                                 "  _id 1, result 2 of 2: inserted\n    ~ _id: 1 (int) -> %s (objectId)\n",
                                 value_text(value_field(value_of_bson(second), "id"))));
}

static void groups_span_the_partitions_of_the_sample(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'at': {'$date': '2024-03-03T01:00:00Z'}, 'k': 'a'},"
              "{'_id': 2, 'at': {'$date': '2024-03-01T01:00:00Z'}, 'k': 'a'},"
              "{'_id': 3, 'at': {'$date': '2024-03-01T02:00:00Z'}, 'k': 'b'}");
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at_1'}]}");
    const char *job =
        COPY_JOB(fixture, .partition = "field: at, by: day",
                 .process = "{$group: {_id: $k, days: {$push: \"${partition.name}\"}}}, {$match: {_id: a}}");
    const char *output = PREVIEW(fixture, job);
    assert_contains(output, "  partition  2024-03-01\n\n  _id 2: grouped\n");
    assert_contains(output, "  groups     2; they cover only the sample");
    assert_contains(
        output,
        "  group \"a\": inserted\n    + _id: \"a\"\n    + days: [ \"2024-03-01\", \"2024-03-03\" ]\n");
    assert_contains(output, "  group \"b\": filtered by stage 2, $match");
    assert_contains(PREVIEW(fixture, job, "--partition", "2024-03-03"), "    + days: [ \"2024-03-03\" ]\n");
    assert_usage_error(start_chunkline(fixture, "preview", job, "--partition=2025"),
                       "has no partition `2025`");
}

static void files_show_their_records_and_no_raw_control_character(Fixture *fixture) {
    fixture_file(fixture, "in-1.csv", "n,te\033xt\n1,\"a,\033[2J\302\233\"\nx,b\n");
    fixture_file(fixture, "in-2.csv", "n,te\033xt\n3,c\n4,d\n");
    const char *job = fixture_file(fixture, "job.yaml",
                                   "job: files\nsteps:\n- name: one\n"
                                   "  read: {file: in-*.csv, types: {n: int}}\n"
                                   "  process: [{$set: {from: \"${partition.file}\"}}]\n"
                                   "  write: {file: out.csv.gz, fields: [n, \"te\\ext\", from]}\n");
    const char *output = PREVIEW(fixture, job, "--items", "3");
    assert_contains(output, "  header     n,te\\u001bxt,from\n");
    assert_contains(output, "    > 1,\"a,\\u001b[2J\\u009b\",in-1.csv\n");
    assert_contains(output, "  in-1.csv, line 3, column 1 (`n`): rejected in reading: ");
    assert_contains(output, "    > 3,c,in-2.csv\n\n  total      2 written, 1 rejected\n");
    assert_false(g_regex_match_simple("[^\\P{Cc}\\n]", output, 0, 0));
    const char *plan = process_output(exited(start_chunkline(fixture, "check", job), 0));
    assert_contains(plan, "  files      2, in-1.csv to in-2.csv\n");
    assert_contains(plan, " bytes on disk\n");
}

static void scripts_and_plugins_process_the_sample(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'card': '4111111111111111'}, {'_id': 2}, {'_id': 3}");
    fixture_file(fixture, "own.lua",
                 "function before_chunk() label = 'set up' end\n"
                 "function process(doc, ctx)\n"
                 "  if doc._id == 2 then return nil elseif doc._id == 3 then error('no card') end\n"
                 "  doc.label = label; return doc\nend\n");
    const char *job = COPY_JOB(fixture, .process = "{lua_file: own.lua}, {plugin: cards}");
    assert_contains(process_output(exited(start_chunkline(fixture, "preview", job), 1)), "  failed     ");
    g_autofree char *plugins = built_path("plugins");
    fixture_set(fixture, "CHUNKLINE_PLUGINS=%s", plugins);
    const char *output = PREVIEW(fixture, job);
    assert_contains(output, "    ~ card: \"4111111111111111\" -> \"1111\"\n    + label: \"set up\"\n");
    assert_contains(output, "  _id 2: filtered by stage 1, lua\n");
    assert_contains(output, "  _id 3: rejected by stage 1, lua: own.lua:3: no card\n");
}

static void steps_that_cannot_be_shown_say_why_and_spare_the_rest(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    fixture_file(fixture, "listener.lua",
                 "function before_job() error('ran') end\nfunction before_step() error('ran') end\n"
                 "function before_chunk() error('ran') end\n");
    const char *job =
        fixture_file(fixture, "job.yaml",
                     "job: flow\nlisteners: [listener.lua]\nsteps:\n"
                     "- {name: typo, read: {collection: @db.sauce}, write: {collection: @db.none}}\n"
                     "- {name: load, read: {collection: @db.source}, write: {collection: @db.middle}}\n"
                     "- {name: onward, read: {collection: @db.middle}, write: {collection: @db.end}}\n"
                     "- {name: late, read: {collection: @db.source, filter: {n: \"${steps.load.written}\"}}, "
                     "write: {collection: @db.late}}\n"
                     "- {name: task, task: {database: @db, command: {drop: source}}}\n"
                     "- {name: last, read: {collection: @db.source}, write: {collection: @db.last}}\n");
    const char *output = process_output(exited(start_chunkline(fixture, "preview", job), 1));
    assert_contains(output, fixture_text(fixture, "  failed     the source @db.sauce does not exist"));
    assert_contains(output, fixture_text(fixture, "  not shown  step load writes @db.middle first\n"));
    assert_contains(output, "step late: not shown, as it has values that are bound when it starts\n");
    assert_contains(output, "step task: a task, which is not run\n");
    assert_true(g_str_has_suffix(output, "  total      2 inserted\n"));
    output = PREVIEW(fixture, job, "--step", "last", "--items", "1");
    assert_null(strstr(output, "step load"));
    assert_contains(output, "  note       this is from the data as it is now; ");
    assert_true(g_str_has_suffix(output, "  total      1 inserted\n"));
    PREVIEW(fixture, job, "--step=onward");
    assert_usage_error(start_chunkline(fixture, "preview", job, "--step=lod"), "did you mean `load`?");
    assert_usage_error(start_chunkline(fixture, "preview", job, "--items=0"), "from 1 to 1000");
    assert_usage_error(start_chunkline(fixture, "preview", job, "--partition=a"), "needs --step");
    assert_contains(process_log(exited(start_chunkline(fixture, "preview", job, "--items"), 2)),
                    "needs a value");
}

static void a_long_value_is_shown_where_it_changes(Fixture *fixture) {
    g_autofree char *lead = g_strnfill(500, 'a');
    db_insert(fixture->db, "source", "{'_id': 1, 'text': '%s', 'b': 1, 'c': 2}", lead);
    const char *output = PREVIEW(
        fixture,
        COPY_JOB(fixture,
                 .process = "{$replaceWith: {_id: $_id, text: {$concat: [$text, '!']}, c: $c, b: $b}}"));
    assert_contains(output, fixture_text(fixture, "    ~ text: ...%.30s\" -> ...%.30s!\"\n", lead, lead));
    assert_contains(output, "    ~ (the order of the fields)\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(items_are_shown_as_a_diff_with_their_fates),
        END_TO_END(an_upsert_is_judged_as_the_run_counts_it),
        END_TO_END(an_insert_meets_the_keys_and_the_validator_of_the_target),
        END_TO_END(the_other_modes_say_what_becomes_of_the_target),
        END_TO_END(unwound_and_joined_results_get_the_ids_that_a_run_gives),
        END_TO_END(groups_span_the_partitions_of_the_sample),
        END_TO_END(files_show_their_records_and_no_raw_control_character),
        END_TO_END(scripts_and_plugins_process_the_sample),
        END_TO_END(steps_that_cannot_be_shown_say_why_and_spare_the_rest),
        END_TO_END(a_long_value_is_shown_where_it_changes),
    };
    return RUN_END_TO_END(tests);
}
