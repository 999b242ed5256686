package peer;

import org.bson.Document;
import org.springframework.data.mongodb.core.MongoOperations;

/** How many days run at once, and how many items make a chunk and a cursor's batch. */
record Tuning(int threads, int chunk) {
    private static final int CHUNK_BYTES = 8 << 20;
    private static final int MOST_ITEMS = 10_000;

    static Tuning of(MongoOperations mongo) {
        // Twice the cores, so that none is idle while a chunk waits for the journal.
        int threads = 2 * Runtime.getRuntime().availableProcessors();
        int itemBytes = mongo.executeCommand(new Document("collStats", Steps.SOURCE))
                .get("avgObjSize", (Number) 1).intValue();
        int chunk = Math.clamp(CHUNK_BYTES / itemBytes, 1, MOST_ITEMS);
        return new Tuning(countIn("SPRING_THREADS", threads), countIn("SPRING_CHUNK", chunk));
    }

    private static int countIn(String variable, int fallback) {
        String text = System.getenv(variable);
        if (text == null) {
            return fallback;
        }
        if (!text.matches("[1-9][0-9]{0,8}")) {
            throw new IllegalArgumentException(variable + " must be a positive number, not '" + text + "'");
        }
        return Integer.parseInt(text);
    }
}
