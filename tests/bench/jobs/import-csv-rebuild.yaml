job: bench-import-csv-rebuild
params: {file: {}}
steps:
  - name: load
    read:
      file: "${params.file}"
      format: csv
      columns: [at, account, kind, amount, currency, counterparty, reference, memo]
      types: {at: date, amount: decimal, reference: long}
    write: {collection: bench.target, mode: rebuild}
