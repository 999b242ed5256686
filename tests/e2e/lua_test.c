// A script in a file reaches workers that have no job file.
#include "tests/support/copying.h"

static const char SCRIPT[] = "function process(doc, ctx)\n"
                             "  if doc._id == 2 then return nil end\n"
                             "  if doc._id == 3 then print('two\\nlines') end\n"
                             "  doc.fee = (doc.amount * ctx.params.rate):round(2)\n"
                             "  doc.by = ctx.job_name .. '/' .. ctx.step_name\n"
                             "  return doc\n"
                             "end\n";

static void a_script_file_runs_and_may_not_change_before_a_resume(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'amount': {'$numberDecimal': '19.99'}}, {'_id': 2}, {'_id': 3, 'amount': null}");
    fixture_file(fixture, "fees.lua", "%s", SCRIPT);
    const char *job = fixture_file(fixture, "job.yaml",
                                   "job: fees\n"
                                   "params: {rate: {type: decimal, default: 0.1}}\n"
                                   "steps:\n"
                                   "- name: add\n"
                                   "  read: {collection: @db.source}\n"
                                   "  process: [{lua_file: fees.lua}]\n"
                                   "  write: {collection: @db.target}\n");
    assert_fails(start_chunkline(fixture, "run", job), "fees.lua:4: attempt to perform arithmetic on null");

    fixture_file(fixture, "fees.lua", "%s-- changed\n", SCRIPT);
    assert_exits(start_chunkline(fixture, "run", job), 2);

    fixture_file(fixture, "fees.lua", "%s", SCRIPT);
    mend_document(fixture->db, "source", 3, "'amount': 5");
    Process *resumed = start_chunkline(fixture, "run", job);
    assert_exits(resumed, 0);
    assert_event(resumed, "script.printed", "{'step': 'add', 'message': 'fees.lua: two\\nlines'}");
    assert_event(resumed, "step.finished", "{'read': 3, 'filtered': 1, 'written': 2}");
    assert_holds(
        fixture->db, "target",
        "{'_id': 1, 'amount': {'$numberDecimal': '19.99'}, 'fee': {'$numberDecimal': '2.00'}, "
        "'by': 'fees/add'}, {'_id': 3, 'amount': 5, 'fee': {'$numberDecimal': '0.50'}, 'by': 'fees/add'}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_script_file_runs_and_may_not_change_before_a_resume),
    };
    return RUN_END_TO_END(tests);
}
