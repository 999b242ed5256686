#!/usr/bin/env bash
# Runs test programs, starting them in the given order, and adds up cmocka's results.
# TEST_LANES programs run at once. Each lane has its own mongod, since fail points hold for a whole server.
set -euo pipefail
shopt -s nullglob

if (($# == 0)); then
    echo "usage: $0 PROGRAM..." >&2
    exit 2
fi

root=$(realpath "$(dirname "$0")/../..")
time_limit=${TEST_TIME_LIMIT:-600}
# More than the cores, since end-to-end tests mostly wait.
lanes=${TEST_LANES:-$(($(nproc) + 4))}

stop_jobs() {
    jobs -pr | xargs -r kill 2>/dev/null || true
    wait
}

# Leaves the program's output, exit code, seconds and sanitizer reports in the folder.
run_program() {
    local program=$1 folder=$2 status=0 started=$SECONDS
    # Reports go to files, since a node's standard error and exit code may be of no interest to its test.
    # GCC's UBSan ignores log_path beside ASan, so it aborts instead, and ASan reports that.
    export ASAN_OPTIONS=log_path=$folder/report:handle_abort=1:detect_stack_use_after_return=1
    export UBSAN_OPTIONS=log_path=$folder/report:abort_on_error=1:print_stacktrace=1
    export TSAN_OPTIONS=log_path=$folder/report:suppressions=$root/tests/scripts/tsan.supp:exitcode=0:atexit_sleep_ms=0
    export G_SLICE=always-malloc CMOCKA_MESSAGE_OUTPUT=stdout
    timeout --foreground --kill-after=10 "$time_limit" "$program" </dev/null >"$folder/output" 2>&1 &
    wait $! || status=$?
    echo "$status" >"$folder/status"
    echo "== $program: $((SECONDS - started)) s" >"$folder/heading"
    flock "$scratch" cat "$folder/heading" "$folder/output" "$folder"/report.*
}

# A program belongs to the lane that makes its folder.
if [[ $1 == --lane ]]; then
    trap stop_jobs EXIT
    scratch=$2 programs=("${@:3}")
    for index in "${!programs[@]}"; do
        if mkdir "$scratch/$index" 2>/dev/null; then
            run_program "${programs[index]}" "$scratch/$index"
        fi
    done
    exit
fi

passed=0 skipped=0 failures=() programs=("$@")

# The tests with a verdict, each once: cmocka lists some again at the end.
tests_marked() {
    sed -nE "s/.*\[ +($1) +\] ([[:alnum:]_]+)$/\2/p" "$2/output" | sort -u
}

add_up() {
    local program=$1 folder=$2 status name failed reports
    if [[ ! -s $folder/status ]]; then
        failures+=("$program: no lane finished it")
        return
    fi
    status=$(<"$folder/status")
    passed=$((passed + $(grep -cF '[       OK ]' "$folder/output" || true)))
    skipped=$((skipped + $(tests_marked SKIPPED "$folder" | wc -l)))
    mapfile -t failed < <(tests_marked 'FAILED|ERROR' "$folder")
    for name in "${failed[@]}"; do
        failures+=("$program: $name")
    done
    if ((status == 124)); then
        failures+=("$program: not done after $time_limit s")
    elif ((status != 0 && ${#failed[@]} == 0)); then
        failures+=("$program: exit code $status")
    fi
    reports=("$folder"/report.*)
    if ((${#reports[@]} > 0)); then
        failures+=("$program: ${#reports[@]} sanitizer report(s)")
    fi
}

"$root/tests/scripts/install-packages.sh" --promtool

# The servers are quicker in memory. Each takes up to half a gigabyte there.
server_folder=${TMPDIR:-/tmp}
if (($(df --output=avail --block-size=1G /dev/shm | tail -n 1) > lanes)); then
    server_folder=/dev/shm
fi

# A short name, since sockets go inside.
scratch=$(mktemp -d -t cl-XXXXXX)
trap 'stop_jobs; rm -rf "$scratch"' EXIT
for _ in $(seq "$lanes"); do
    TMPDIR=$server_folder "$root/tests/scripts/with-mongod.sh" \
        env TMPDIR="$scratch" "$root/tests/scripts/run-tests.sh" --lane "$scratch" "${programs[@]}" &
done
wait

for index in "${!programs[@]}"; do
    add_up "${programs[index]}" "$scratch/$index"
done
echo 'The slowest:'
sort -t : -k 2 -n -r "$scratch"/*/heading </dev/null | sed -n '1,5s/^==/ /p'
for failure in "${failures[@]}"; do
    echo "FAILED $failure"
done
echo "$passed passed, ${#failures[@]} failed, $skipped skipped"
((passed > 0 && ${#failures[@]} == 0))
