package peer;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.bson.Document;
import org.bson.types.Decimal128;
import org.springframework.batch.infrastructure.item.ItemReader;

/** Sums one day's entries, and gives an item for each account. So no entry pays for a way through a chunk. */
final class DailyTotals implements ItemReader<Document> {
    private final Instant day;
    private final ItemReader<Document> entries;
    private Iterator<Map.Entry<String, Sum>> accounts;

    private static final class Sum {
        private int entries;
        private BigDecimal total = BigDecimal.ZERO;
    }

    DailyTotals(Instant day, ItemReader<Document> entries) {
        this.day = day;
        this.entries = entries;
    }

    @Override
    public Document read() throws Exception {
        if (accounts == null) {
            accounts = sumByAccount().entrySet().iterator();
        }
        if (!accounts.hasNext()) {
            return null;
        }
        var account = accounts.next();
        return new Document("_id", new Document("day", Date.from(day)).append("account", account.getKey()))
                .append("entries", account.getValue().entries)
                .append("total", new Decimal128(account.getValue().total.round(MathContext.DECIMAL128)));
    }

    private Map<String, Sum> sumByAccount() throws Exception {
        var sums = new HashMap<String, Sum>();
        for (Document entry = entries.read(); entry != null; entry = entries.read()) {
            Sum sum = sums.computeIfAbsent(entry.getString("account"), _ -> new Sum());
            sum.entries++;
            sum.total = sum.total.add(entry.get("amount", Decimal128.class).bigDecimalValue());
        }
        return sums;
    }
}
