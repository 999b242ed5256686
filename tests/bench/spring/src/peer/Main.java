package peer;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClients;
import java.util.List;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import org.springframework.batch.core.repository.support.ResourcelessJobRepository;
import org.springframework.data.mongodb.core.MongoTemplate;

/**
 * Runs jobs from a database's `source` to its `target`. Spring's best case: there is no application context
 * to start, and the job repository is in memory, so unlike Chunkline it pays nothing to be able to resume.
 */
final class Main {
    private Main() { }

    static void main(String[] arguments) throws Exception {
        if (arguments.length < 3) {
            throw new IllegalArgumentException("usage: peer.jar URI DATABASE JOB...");
        }
        var settings = MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(arguments[0]))
                .writeConcern(WriteConcern.MAJORITY.withJournal(true))
                .build();
        try (var client = MongoClients.create(settings)) {
            var mongo = new MongoTemplate(client, arguments[1]);
            for (String name : List.of(arguments).subList(2, arguments.length)) {
                run(mongo, name);
            }
        }
    }

    private static void run(MongoTemplate mongo, String name) throws Exception {
        var repository = new ResourcelessJobRepository();
        var operator = new TaskExecutorJobOperator();
        operator.setJobRepository(repository);
        operator.setJobRegistry(new MapJobRegistry());
        operator.afterPropertiesSet();
        var tuning = Tuning.of(mongo);
        try (var steps = new Steps(mongo, repository, tuning)) {
            var job = new JobBuilder(name, repository).start(steps.named(name)).build();
            var execution = operator.start(job, new JobParameters());
            if (execution.getStatus() != BatchStatus.COMPLETED) {
                var failure = new IllegalStateException(name + " ended as " + execution.getStatus());
                execution.getAllFailureExceptions().forEach(failure::addSuppressed);
                throw failure;
            }
        }
    }
}
