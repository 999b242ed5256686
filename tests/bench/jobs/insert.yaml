job: bench-insert
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - $set: {status: posted}
    write: {collection: bench.target, mode: insert}
