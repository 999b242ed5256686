job: bench-duplicates
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - $set: {status: posted}
    write: {collection: bench.target}
    skip_limit: 1000000000
