#!/usr/bin/env bash
# Takes one safeguard at a time out of a copy of the product's source, and demands that the simulation fails.
# `make simulate-mutants` calls it with a folder to work in, and with COMPILE and LINK in the environment.
# shellcheck disable=SC2016 # The texts are C, and their $ is MongoDB's.
set -euo pipefail

folder=$1
seeds=${SEEDS:-100000}
status=0
mkdir -p "$folder"

# A name, a file, the violation that must follow, and pairs of a text in the file and what takes its place.
mutate() {
    local name=$1 file=$2 violation=$3 text verdict
    text=$(<"$file")
    shift 3
    while (($# > 0)); do
        if [[ $text != *"$1"* ]]; then
            echo "FAILED $name: $file no longer has the text '$1'; update $0"
            status=1
            return
        fi
        text=${text/"$1"/"$2"}
        shift 2
    done
    echo "$text" >"$folder/mutant.c"
    # The copy comes before the archive, and so takes the original's place.
    sh -c "$COMPILE -O0 -fno-lto -Wno-error -w -c -o $folder/mutant.o $folder/mutant.c"
    sh -c "${LINK/MUTANT/$folder/mutant.o} -o $folder/simulate"
    verdict=$("$folder/simulate" 1 "$seeds" "$violation" || true)
    if [[ $verdict == 'seed '*"$violation"* ]]; then
        echo "without $name: ${verdict%%$'\n'*}"
    else
        echo "FAILED $name: no seed up to $seeds finds '$violation' without it"
        status=1
    fi
}

mutate 'the receipt check on committing' shared/receipt/claim.c 'written twice' \
    'value_integer(value_field(value_of_bson(reply), "n")) == 1' 'true'
mutate 'the receipt check on claiming' shared/work/pass.c 'written twice' \
    '*receipt = pass->claim.receipt;' '*receipt = (Receipt){};'
mutate 'the lease check on issuing tickets' reader_node/delivery/tickets.c 'written twice' \
    'lease_confirm(book->execution->lease, error)' 'true'
mutate 'the term on checkpoints' reader_node/repository/plan_store.c 'an earlier reader has written' \
    'filter, "term", BCON_INT64(term), "through"' 'filter, "through"'
mutate 'the voiding on restart' reader_node/step/phase.c 'written twice' \
    'tickets_void(tickets, error) ?' 'resuming || tickets_void(tickets, error) ?'
mutate 'the checkpoint rule' reader_node/delivery/delivery.c 'the checkpoint calls' \
    'chunk->partition != blocked &&' '' \
    '.done = span_range(&chunk->span),' '.done = {span_range((Span *)chunk->partition->remaining->data).from, span_range(&chunk->span).to},'
mutate 'the sync before a checkpoint' reader_node/step/intake.c 'not synced' \
    '!export_sync(intake->run, error)' 'false'
mutate "the shares in a bundle's receipt" shared/work/pass.c 'the checkpoint counts' \
    'shares_resume(&unit->shares, receipt.shares);' 'shares_resume(&unit->shares, (Value){});'

# These guard against rarer orders of events, and take more seeds.
if [[ ${MUTANTS:-} == all ]]; then
    mutate 'the serial on records' reader_node/repository/repository.c 'twice' \
        'BCON_APPEND(filter, "serial",' 'if (false) BCON_APPEND(filter, "serial",'
    mutate 'the term on renewals' reader_node/repository/lease.c 'twice' \
        'BCON_INT64(lease->term)' '"{", "$gt", BCON_INT64(0), "}"'
    mutate 'new numbers after a failed issue' reader_node/delivery/tickets.c 'twice' \
        'inserted = insert_blanks(book, tickets, error);' \
        'int64_t before = book->issued; inserted = insert_blanks(book, tickets, error) || error->server_code == 11000; if (!inserted) book->issued = before;'
    mutate 'sparing its own tickets on restart' reader_node/step/phase.c 'twice' \
        'spares_own = resuming' 'spares_own = false'
    mutate 'sparing its own rejects on restart' reader_node/output/export.c 'ends with 0 rejects' \
        '(spares_own ? 0 : 1)' '1'
    mutate 'taking back the last rejects' reader_node/output/export.c 'ends with 2 rejects' \
        'error->kind == ERROR_SUPERSEDED' 'false'
    mutate 'the mark of finished reservations' shared/receipt/quota.c 'skip_limit' \
        '"$finished", BCON_INT64(unit)' 'BCON_INT64(0), BCON_INT64(unit)'
    mutate 'the term on deleting a plan' reader_node/repository/plan_store.c 'lost some' \
        'BCON_INT64(lease_term(execution->lease))' 'BCON_INT64(INT64_MAX)'
fi
exit "$status"
