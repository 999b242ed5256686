#!/usr/bin/env bash
# Runs the example jobs through a broker, two workers and a reader. Start it through with-mongod.sh.
set -euo pipefail

build=${1:?usage: demo.sh BUILD}
uri=${TEST_MONGO_URI:?start this through with-mongod.sh}
examples=$(realpath --relative-base=. "$(dirname "$0")/../../docs/examples")
job=$examples/post-ledger.yaml
entries=200000
# Away from a terminal, each partition logs several lines.
each_partition='partition\.(started|finished)|reducer\.(collect|analyze)'

folder=$(mktemp -d)
stop_nodes() {
    jobs -pr | xargs --no-run-if-empty kill
    wait
}
trap 'stop_nodes; rm -rf "$folder"' EXIT

heading() {
    printf '\n== %s\n' "$1"
}

aggregate() {
    "$build/tests/tools/run_command" "$uri" bank "{'aggregate': '$1', 'pipeline': [$2], 'cursor': {}}"
}

unset "${!CHUNKLINE_@}"
export CHUNKLINE_MONGO_URI=$uri CHUNKLINE_BROKER=ipc://$folder/broker CHUNKLINE_LOG_FORMAT=text

heading "A ledger of $entries entries, of which this is the first"
"$build/tests/tools/generate_ledger" "$uri" bank.ledger "$entries"
aggregate ledger "{'\$limit': 1}"

heading "The job, $job"
cat "$job"

heading 'A broker, two workers and a reader run it'
"$build/bin/chunkline-broker" &
"$build/bin/chunkline-worker" &
"$build/bin/chunkline-worker" &
CHUNKLINE_JOB=$job CHUNKLINE_PARAM_POSTING=2024-final "$build/bin/chunkline-reader"
stop_nodes

heading 'chunkline status'
"$build/bin/chunkline" status

heading 'The first result'
aggregate posted "{'\$sort': {'_id': 1}}, {'\$limit': 1}"

totals() {
    aggregate "$1" "{'\$match': {'kind': {'\$ne': 'void'}}},
        {'\$group': {'_id': '\$kind', 'entries': {'\$sum': 1}, 'total': {'\$sum': '\$$2'}}},
        {'\$sort': {'_id': 1}}"
}
heading 'Totals of the results'
totals posted money.amount | tee "$folder/posted"
totals ledger amount | diff "$folder/posted" -
echo "They equal the ledger's own, to the cent."

job=$examples/ledger-stats.yaml
heading "Daily statistics for March: $job"
cat "$job"

heading 'chunkline run starts its own nodes'
unset CHUNKLINE_BROKER
"$build/bin/chunkline" run "$job" from=2024-03-01 to=2024-04-01 2>&1 | grep -Ev "$each_partition"

heading 'The first result'
aggregate ledger_daily "{'\$sort': {'_id': 1}}, {'\$limit': 1}"

in_order="{'\$sort': {'_id': 1}}, {'\$group': {'_id': null, 'rows': {'\$push': '\$\$ROOT'}}}"
aggregate ledger_daily "$in_order" >"$folder/daily"
aggregate ledger "{'\$match': {'kind': {'\$ne': 'void'},
        'at': {'\$gte': {'\$date': '2024-02-29T15:00:00Z'}, '\$lt': {'\$date': '2024-03-31T15:00:00Z'}}}},
    {'\$group': {'_id': {'day': {'\$dateTrunc': {'date': '\$at', 'unit': 'day', 'timezone': 'Asia/Seoul'}},
        'account': '\$account'}, 'entries': {'\$sum': 1}, 'total': {'\$sum': '\$amount'}}},
    $in_order" | cmp "$folder/daily" -
echo "All $(grep -o '"entries"' "$folder/daily" | wc -l) rows equal the server's own \$group."
