package peer;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.Map;
import org.bson.Document;
import org.springframework.batch.core.partition.Partitioner;
import org.springframework.batch.infrastructure.item.ExecutionContext;
import org.springframework.data.mongodb.core.MongoOperations;

/** A partition for each day, in UTC, from the source's first `at` to its last. */
record Days(MongoOperations mongo) implements Partitioner {
    private static final String DAY = "day";

    static Instant dayOf(ExecutionContext partition) {
        return Instant.ofEpochMilli(partition.getLong(DAY));
    }

    static Document filter(Instant day) {
        return new Document("at", new Document("$gte", Date.from(day)).append("$lt", Date.from(after(day))));
    }

    @Override
    public Map<String, ExecutionContext> partition(int gridSize) {
        var partitions = new LinkedHashMap<String, ExecutionContext>();
        Instant last = firstDayInOrder(-1);
        for (Instant day = firstDayInOrder(1); !day.isAfter(last); day = after(day)) {
            partitions.put(day.toString(), new ExecutionContext(Map.of(DAY, day.toEpochMilli())));
        }
        return partitions;
    }

    private static Instant after(Instant day) {
        return day.plus(1, ChronoUnit.DAYS);
    }

    private Instant firstDayInOrder(int direction) {
        Document first = mongo.getCollection(Steps.SOURCE).find().sort(new Document("at", direction)).first();
        if (first != null && first.get("at") instanceof Date at) {
            return at.toInstant().truncatedTo(ChronoUnit.DAYS);
        }
        throw new IllegalStateException("The source must have documents, each with a date in `at`");
    }
}
