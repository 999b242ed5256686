#!/usr/bin/env bash
# `peer.sh JOB` runs a job of src/peer/Steps.java on the server in $URI, after one `peer.sh --build`.
#   SPRING_THREADS  days at once; twice the cores
#   SPRING_CHUNK    items in a chunk and in a cursor's batch; 10,000, or as many as fit in 8 MiB
#   SPRING_JVM      the JVM's options; see below
set -euo pipefail

folder=${BENCH_BUILD:?is set by tests/scripts/bench.sh}/spring
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
# Without a limit the heap would grow with the machine's memory, far beyond what the jobs need.
read -ra options <<<"${SPRING_JVM:--XX:+UseParallelGC -XX:+UseCompactObjectHeaders -Xmx512m}"

if [[ ${1:?usage: peer.sh --build | JOB} != --build ]]; then
    exec "$java" "${options[@]}" -XX:AOTCache="$folder/peer.aot" -jar "$folder/peer.jar" "$URI" bench "$1"
fi

for program in "$java" mvn; do
    if ! command -v "$program" >/dev/null; then
        echo "The Spring Batch peer needs JDK 25 and Maven 3.10, and there is no $program." \
            "Install them, or leave it out with BENCH_CONTENDERS." >&2
        exit 1
    fi
done
mvn --batch-mode --quiet --file "$(dirname "$0")" -Dpeer.folder="$folder" package >&2

# A rehearsal leaves the JVM its loaded classes and its profiles, so that it starts and warms up sooner.
generate_ledger "$URI" rehearsal.source 20000
"$java" "${options[@]}" -XX:AOTCacheOutput="$folder/peer.aot" -jar "$folder/peer.jar" "$URI" rehearsal \
    empty statistics post post-default-writer >&2
run_command "$URI" rehearsal "{'dropDatabase': 1}"
