job: bench-export-csv
params: {file: {}}
steps:
  - name: save
    read: {collection: bench.source}
    write:
      file: "${params.file}"
      format: csv
      fields: [_id, at, account, kind, amount, currency, counterparty, reference, memo]
