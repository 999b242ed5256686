job: bench-import-jsonl-rebuild
params: {file: {}}
steps:
  - name: load
    read: {file: "${params.file}", format: jsonl}
    write: {collection: bench.target, mode: rebuild}
