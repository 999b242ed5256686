job: bench-partitioned
params:
  handler: {}
steps:
  - name: post
    read: {collection: bench.source}
    partition: {field: at, by: day, handler: "${params.handler}"}
    process:
      - $set: {status: posted}
    write: {collection: bench.target, mode: rebuild}
