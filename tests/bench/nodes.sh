#!/usr/bin/env bash
# Runs $JOB on a separate broker and worker, over TCP with encryption. With a number of milliseconds, each
# round trip to the broker and to the database at $URI takes that much longer.
set -euo pipefail

broker_port=19571 far_broker_port=19572 far_database_port=19573
trap 'jobs -p | xargs -r kill; wait' EXIT

await_port() {
    until (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do
        kill -0 $!
        sleep 0.005
    done
}

CHUNKLINE_SECRET=$(chunkline secret)
export CHUNKLINE_SECRET CHUNKLINE_BROKER=tcp://127.0.0.1:$broker_port
chunkline-broker &
await_port $broker_port
if (($# > 0)); then
    [[ $URI =~ 127\.0\.0\.1:([0-9]+) ]]
    distant $far_database_port "${BASH_REMATCH[1]}" "$1" &
    await_port $far_database_port
    distant $far_broker_port $broker_port "$1" &
    await_port $far_broker_port
    export CHUNKLINE_BROKER=tcp://127.0.0.1:$far_broker_port
    export CHUNKLINE_MONGO_URI="mongodb://127.0.0.1:$far_database_port/?directConnection=true"
fi
chunkline-worker &
chunkline run "$JOB" --again
