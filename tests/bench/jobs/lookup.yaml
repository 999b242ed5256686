job: bench-lookup
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - $lookup: {from: parties, localField: counterparty, foreignField: _id, as: party}
    write: {collection: bench.target, mode: rebuild}
