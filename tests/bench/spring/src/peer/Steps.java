package peer;

import com.mongodb.client.model.InsertManyOptions;
import java.time.Instant;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.builder.ChunkOrientedStepBuilder;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ItemWriter;
import org.springframework.batch.infrastructure.item.data.MongoCursorItemReader;
import org.springframework.batch.infrastructure.item.data.MongoItemWriter;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;
import org.springframework.data.mongodb.core.MongoOperations;
import org.springframework.data.mongodb.core.query.BasicQuery;

/** The one step of each job. */
final class Steps implements AutoCloseable {
    static final String SOURCE = "source";
    private static final String TARGET = "target";

    private final MongoOperations mongo;
    private final JobRepository repository;
    private final int chunk;
    private final ExecutorService pool;

    Steps(MongoOperations mongo, JobRepository repository, Tuning tuning) {
        this.mongo = mongo;
        this.repository = repository;
        chunk = tuning.chunk();
        pool = Executors.newFixedThreadPool(tuning.threads());
    }

    Step named(String job) {
        return switch (job) {
            case "empty" -> new StepBuilder(job, repository).tasklet((_, _) -> RepeatStatus.FINISHED).build();
            case "statistics" -> daily(this::statistics);
            case "post" -> daily(day -> post(day, inserter(Document.class)));
            case "post-raw" -> daily(this::postRaw);
            case "post-default-writer" -> daily(day -> post(day, defaultWriter()));
            default -> throw new IllegalArgumentException("There is no job '" + job + "'");
        };
    }

    @Override
    public void close() {
        pool.close();
    }

    // Each partition builds its own reader and writer, as step scope would, but with no proxy round them.
    private Step daily(Function<Instant, Step> stepOf) {
        return new StepBuilder("days", repository)
                .partitioner("day", new Days(mongo))
                .step(part -> stepOf.apply(Days.dayOf(part.getExecutionContext())).execute(part))
                .taskExecutor(pool::execute)
                .build();
    }

    private Step statistics(Instant day) {
        var entries = reader(day, new Document("_id", 0).append("account", 1).append("amount", 1));
        return chunks(inserter(Document.class)).reader(new DailyTotals(day, entries)).stream(entries).build();
    }

    private Step post(Instant day, ItemWriter<Document> writer) {
        return chunks(writer).reader(reader(day, new Document())).processor(Posting::post).build();
    }

    private Step postRaw(Instant day) {
        var query = mongo.getCollection(SOURCE).find(Days.filter(day), RawBsonDocument.class);
        return chunks(inserter(RawBsonDocument.class))
                .reader(new RawReader(query.batchSize(chunk)))
                .processor(Posting::postRaw)
                .build();
    }

    private <T> ChunkOrientedStepBuilder<T, T> chunks(ItemWriter<T> writer) {
        return new StepBuilder("day", repository).<T, T>chunk(chunk).writer(writer);
    }

    private MongoCursorItemReader<Document> reader(Instant day, Document fields) {
        var reader = new MongoCursorItemReader<>(mongo, Document.class);
        reader.setCollection(SOURCE);
        // The reader's own batch size does not apply to a Query.
        reader.setQuery(new BasicQuery(Days.filter(day), fields).cursorBatchSize(chunk));
        reader.setSaveState(false);
        return reader;
    }

    private <T> ItemWriter<T> inserter(Class<T> type) {
        var target = mongo.getCollection(TARGET).withDocumentClass(type);
        return items -> target.insertMany(items.getItems(), new InsertManyOptions().ordered(false));
    }

    // Ordered upserts, through Spring Data's converter.
    private ItemWriter<Document> defaultWriter() {
        var writer = new MongoItemWriter<Document>(mongo);
        writer.setCollection(TARGET);
        return writer;
    }
}
