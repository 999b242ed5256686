job: bench-bad-items
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - $set: {share: {$divide: [1, {$mod: [$reference, 100]}]}}
    write: {collection: bench.target}
    skip_limit: 1000000000
