job: bench-statistics
steps:
  - name: totals
    read: {collection: bench.source}
    partition: {field: at, by: [month, day]}
    process:
      - $group:
          _id: {day: {$dateTrunc: {date: $at, unit: day}}, account: $account}
          entries: {$sum: 1}
          total: {$sum: $amount}
    write: {collection: bench.target, mode: rebuild}
