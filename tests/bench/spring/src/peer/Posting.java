package peer;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.codecs.DocumentCodec;

/** The transformation: `$set: {status: posted}`. */
final class Posting {
    private static final String FIELD = "status";
    private static final String VALUE = "posted";
    // The field and the zero that ends a document.
    private static final ByteBuffer ENDING = encode(new Document(FIELD, VALUE)).getByteBuffer().asNIO()
            .position(Integer.BYTES).slice();

    private Posting() { }

    static Document post(Document entry) {
        return entry.append(FIELD, VALUE);
    }

    static RawBsonDocument postRaw(RawBsonDocument entry) {
        if (entry.containsKey(FIELD)) {
            return encode(post(entry.decode(new DocumentCodec())));
        }
        ByteBuffer bytes = entry.getByteBuffer().asNIO();
        int kept = bytes.remaining() - 1;
        var posted = ByteBuffer.allocate(kept + ENDING.remaining()).order(ByteOrder.LITTLE_ENDIAN);
        posted.put(0, bytes, bytes.position(), kept).put(kept, ENDING, 0, ENDING.remaining());
        return new RawBsonDocument(posted.putInt(0, posted.capacity()).array());
    }

    private static RawBsonDocument encode(Document document) {
        return new RawBsonDocument(document, new DocumentCodec());
    }
}
