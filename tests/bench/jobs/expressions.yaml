job: bench-expressions
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - $set:
          cents: {$multiply: [$amount, 100]}
          size: {$abs: $amount}
          gross: {$add: [$amount, $reference]}
          direction: {$cond: [{$lt: [$amount, 0]}, out, in]}
          year: {$year: $at}
          label: {$concat: [$account, /, $kind]}
          code: {$toLower: $currency}
          purpose: {$substrBytes: [$memo, 0, 8]}
          bucket: {$mod: [$reference, 16]}
          party: {$ifNull: [$partner, $counterparty]}
    write: {collection: bench.target, mode: rebuild}
