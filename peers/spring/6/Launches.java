import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParametersBuilder;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Launches COUNT SQL: launches COUNT instances of a job whose one task runs a statement, one after another and
 * in process. The statement's one parameter is the instance's number, from 1.
 */
public final class Launches {
    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        var wiring = new Wiring("spring.BATCH_", null, 2);
        var jdbc = new JdbcTemplate(wiring.source);
        var step = new StepBuilder("task", wiring.repository)
                .tasklet((contribution, context) -> {
                    jdbc.update(arguments[1], contribution.getStepExecution().getJobParameters().getLong("run.id"));
                    return null;
                }, wiring.transactions)
                .build();
        var job = new JobBuilder("task", wiring.repository).start(step).build();
        long start = System.nanoTime();

        for (long id = 1; id <= count; id++) {
            var parameters = new JobParametersBuilder().addLong("run.id", id).toJobParameters();

            if (wiring.launcher.run(job, parameters).getStatus() != BatchStatus.COMPLETED)
                System.exit(1);
        }
        long micros = (System.nanoTime() - start) / 1000;

        System.out.printf("job_us=%d jobs_per_second=%.1f%n", micros, count * 1e6 / micros);
    }
}
