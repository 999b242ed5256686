#!/usr/bin/env bash
# Runs every unit and end-to-end test program of each build folder, and adds up cmocka's results.
set -euo pipefail
shopt -s nullglob globstar

if (($# == 0)); then
    echo "usage: $0 BUILD..." >&2
    exit 2
fi

root=$(realpath "$(dirname "$0")/../..")
time_limit=${TEST_TIME_LIMIT:-600}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Reports go to files, since a node's standard error and exit code may be of no interest to its test.
# GCC's UBSan ignores log_path beside ASan, so it aborts instead, and ASan reports that.
export ASAN_OPTIONS=log_path=$scratch/report:handle_abort=1:detect_stack_use_after_return=1
export UBSAN_OPTIONS=log_path=$scratch/report:abort_on_error=1:print_stacktrace=1
export G_SLICE=always-malloc CMOCKA_MESSAGE_OUTPUT=stdout

passed=0 skipped=0 failures=()

# The tests with a verdict, each once: cmocka lists some again at the end.
tests_marked() {
    sed -nE "s/.*\[ +($1) +\] ([[:alnum:]_]+)$/\2/p" "$scratch/output" | sort -u
}

run_program() {
    local program=$1 status=0 name failed reports
    echo "== $program"
    timeout --foreground --kill-after=10 "$time_limit" "$program" </dev/null 2>&1 |
        tee "$scratch/output" || status=$?

    passed=$((passed + $(grep -cF '[       OK ]' "$scratch/output" || true)))
    skipped=$((skipped + $(tests_marked SKIPPED | wc -l)))
    mapfile -t failed < <(tests_marked 'FAILED|ERROR')
    for name in "${failed[@]}"; do
        failures+=("$program: $name")
    done
    if ((status == 124)); then
        failures+=("$program: not done after $time_limit s")
    elif ((status != 0 && ${#failed[@]} == 0)); then
        failures+=("$program: exit code $status")
    fi

    reports=("$scratch"/report.*)
    if ((${#reports[@]} > 0)); then
        cat "${reports[@]}"
        rm "${reports[@]}"
        failures+=("$program: ${#reports[@]} sanitizer report(s)")
    fi
}

# Going by the sources skips stale programs, and fails on one that was not built.
for build in "$@"; do
    for source in "$root"/tests/{unit,e2e}/**/*.c; do
        source=${source#"$root"/}
        run_program "$build/${source%.c}"
    done
done

for failure in "${failures[@]}"; do
    echo "FAILED $failure"
done
echo "$passed passed, ${#failures[@]} failed, $skipped skipped"
((passed > 0 && ${#failures[@]} == 0))
