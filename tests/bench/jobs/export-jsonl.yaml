job: bench-export-jsonl
params: {file: {}}
steps:
  - name: save
    read: {collection: bench.source}
    write: {file: "${params.file}", format: jsonl}
