#include "reader_node/preview/dependency.h"

#include "reader_node/flow/preflight.h"
#include "reader_node/job/routes.h"
#include "shared/step/namespace.h"

static bool uses(const StepDefinition *step, const Namespace *written) {
    bool used = namespace_equal(written, &step->source) || namespace_equal(written, &step->target);
    FOR_EACH_FIELD (stage, step->process) {
        Namespace foreign = *step_home(step);
        foreign.collection = (char *)value_text(value_at_path(stage.value, "$lookup.from"));
        used = used || (foreign.collection && namespace_equal(written, &foreign));
    }
    return used;
}

char *dependency_describe(const Job *job, size_t index, const StepDefinition *step) {
    g_autofree bool *earlier = routes_earlier_steps(job_outline(job), index);
    for (size_t other = job_step_count(job); other-- > 0;) {
        g_autoptr(StepDefinition) writer = earlier[other] ? job_bind_step(job, other, &(Error){}) : nullptr;
        if (writer && !step_writes_file(writer) && uses(step, &writer->target)) {
            g_autofree char *target = step_describe_target(writer);
            return g_strdup_printf("step %s writes %s first", writer->name, target);
        }
    }
    return preflight_must_wait(job, nullptr, index) ? g_strdup("an earlier step may change what it needs")
                                                    : nullptr;
}
