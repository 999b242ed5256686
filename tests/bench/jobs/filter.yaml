job: bench-filter
steps:
  - name: post
    read:
      collection: bench.source
      filter: {account: {$lt: ACC-000002}}
    process:
      - $set: {status: posted}
    write: {collection: bench.target, mode: rebuild}
