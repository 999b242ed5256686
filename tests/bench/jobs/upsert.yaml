job: bench-upsert
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - $set: {status: posted}
    write: {collection: bench.target, mode: upsert}
