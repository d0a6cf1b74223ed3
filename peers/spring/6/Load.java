import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.job.JobInterruptedException;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.partition.support.MultiResourcePartitioner;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.StepExecution;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.database.builder.JdbcBatchItemWriterBuilder;
import org.springframework.batch.infrastructure.item.file.builder.FlatFileItemReaderBuilder;
import org.springframework.batch.infrastructure.item.file.separator.DefaultRecordSeparatorPolicy;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.UrlResource;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Load TABLE CHUNK FILE...: loads CSV files that have a header, each as a partition on a thread of its own.
 * Prints the microseconds that the job took, and those that the JVM and Spring took to start before it.
 */
public final class Load {
    public static void main(String[] arguments) throws Exception {
        var files = List.of(arguments).subList(2, arguments.length);
        var wiring = new Wiring("spring.BATCH_", null, 2 * files.size() + 1);
        var partitioner = new MultiResourcePartitioner();
        String[] columns;

        try (var lines = Files.lines(Path.of(files.get(0)))) {
            columns = lines.findFirst().orElseThrow().split(",");
        }
        partitioner.setResources(files.stream().map(FileSystemResource::new).toArray(Resource[]::new));
        var manager = new StepBuilder("load", wiring.repository)
                .partitioner("file", partitioner)
                .step(new FileStep(wiring, arguments[0], columns, Integer.parseInt(arguments[1])))
                .taskExecutor(new SimpleAsyncTaskExecutor())
                .build();
        var job = new JobBuilder("load", wiring.repository).start(manager).build();
        long startup = ManagementFactory.getRuntimeMXBean().getUptime() * 1000;
        long start = System.nanoTime();
        var execution = wiring.launcher.run(job, new JobParameters());

        System.out.printf("job_us=%d startup_us=%d%n", (System.nanoTime() - start) / 1000, startup);
        System.exit(execution.getStatus() == BatchStatus.COMPLETED ? 0 : 1);
    }

    /** Gives each partition a reader of its own, as step scope would, without the proxy's cost for each item. */
    private record FileStep(Wiring wiring, String table, String[] columns, int chunk) implements Step {
        @Override
        public String getName() {
            return "file";
        }

        @Override
        public void execute(StepExecution execution) throws JobInterruptedException {
            var reader = new FlatFileItemReaderBuilder<String[]>()
                    .name("reader")
                    .resource(UrlResource.from(execution.getExecutionContext().getString("fileName")))
                    .linesToSkip(1)
                    .recordSeparatorPolicy(new DefaultRecordSeparatorPolicy())
                    .delimited()
                    .names(columns)
                    .fieldSetMapper(fields -> fields.getValues())
                    .build();
            var writer = new JdbcBatchItemWriterBuilder<String[]>()
                    .dataSource(wiring.source)
                    .sql("INSERT INTO %s (%s) VALUES (%s)".formatted(table, String.join(", ", columns),
                            String.join(", ", Collections.nCopies(columns.length, "?"))))
                    .itemPreparedStatementSetter((values, statement) -> {
                        for (int i = 0; i < values.length; i++)
                            statement.setString(i + 1, values[i].isEmpty() ? null : values[i]);
                    })
                    .assertUpdates(false)
                    .build();

            writer.afterPropertiesSet();
            new StepBuilder(getName(), wiring.repository)
                    .<String[], String[]>chunk(chunk)
                    .transactionManager(wiring.transactions)
                    .reader(reader)
                    .writer(writer)
                    .build()
                    .execute(execution);
        }
    }
}
