job: bench-import-jsonl
params: {file: {}}
steps:
  - name: load
    read: {file: "${params.file}", format: jsonl}
    write: {collection: bench.target, mode: insert}
