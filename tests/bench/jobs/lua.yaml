job: bench-lua
steps:
  - name: post
    read: {collection: bench.source}
    process:
      - lua: |
          function process(doc)
            local amount, reference = doc.amount, doc.reference
            doc.cents = amount * 100
            doc.size = amount:abs()
            doc.gross = amount + reference
            doc.direction = amount < 0 and "out" or "in"
            doc.year = doc.at:parts().year
            doc.label = doc.account .. "/" .. doc.kind
            doc.code = doc.currency:lower()
            doc.purpose = doc.memo:sub(1, 8)
            doc.bucket = bson.long(reference % 16)
            doc.party = doc.partner or doc.counterparty
            return doc
          end
    write: {collection: bench.target, mode: rebuild}
