job: bench-update
steps:
  - name: post
    read: {collection: bench.target}
    process:
      - $set: {amount: {$multiply: [$amount, 100]}}
    write: {collection: bench.target, mode: update}
