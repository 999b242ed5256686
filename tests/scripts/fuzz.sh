#!/usr/bin/env bash
# Usage: fuzz.sh FOLDER. Runs FOLDER/fuzzer on each of FUZZ_TARGETS (default: all) for FUZZ_SECONDS.
set -euo pipefail

folder=$1
export G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1
# Leaks are sought once, at the end: a search after each input would take most of the time.
status=0
for target in ${FUZZ_TARGETS:-$("$folder/fuzzer")}; do
    corpus=$folder/corpus/$target
    log=$folder/$target.log
    mkdir -p "$corpus"
    if FUZZ_TARGET=$target FUZZ_CORPUS=$corpus "$folder/fuzzer" "$corpus" -max_total_time="${FUZZ_SECONDS:-30}" \
        -max_len=4096 -timeout=30 -rss_limit_mb=1500 -malloc_limit_mb=300 -print_final_stats=1 -detect_leaks=0 \
        -artifact_prefix="$folder/$target-" >"$log" 2>&1; then
        outcome=ok
    else
        outcome="FAILED, see $log"
        status=1
    fi
    inputs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")
    printf '%-9s %9s inputs  %s\n' "$target" "${inputs:-0}" "$outcome"
done
exit "$status"
