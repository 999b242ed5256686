package peer;

import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCursor;
import org.bson.RawBsonDocument;
import org.springframework.batch.infrastructure.item.ExecutionContext;
import org.springframework.batch.infrastructure.item.ItemStreamReader;

/** Reads documents without decoding them, which MongoCursorItemReader cannot. */
final class RawReader implements ItemStreamReader<RawBsonDocument> {
    private final FindIterable<RawBsonDocument> query;
    private MongoCursor<RawBsonDocument> cursor;

    RawReader(FindIterable<RawBsonDocument> query) {
        this.query = query;
    }

    @Override
    public void open(ExecutionContext context) {
        cursor = query.cursor();
    }

    @Override
    public RawBsonDocument read() {
        return cursor.hasNext() ? cursor.next() : null;
    }

    @Override
    public void close() {
        if (cursor != null) {
            cursor.close();
        }
    }
}
