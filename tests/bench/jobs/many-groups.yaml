job: bench-many-groups
steps:
  - name: totals
    read: {collection: bench.source}
    partition: {field: _id, by: key, count: 8}
    process:
      - $group:
          _id: {account: $account, memo: $memo}
          entries: {$sum: 1}
          total: {$sum: $amount}
    write: {collection: bench.target, mode: rebuild}
