# Publishes the ledger's valid entries, each stamped with the posting run that it belongs to.
#   chunkline run post-ledger.yaml posting=2024-final
job: post-ledger
params:
  posting: {type: string}
steps:
  - name: post
    read:
      collection: bank.ledger
      filter: {kind: {$ne: void}}
    process:
      - $set:
          posting: "${params.posting}"
          money: {amount: $amount, currency: $currency}
      - $unset: [amount, currency, memo]
    write:
      collection: bank.posted
      mode: rebuild
