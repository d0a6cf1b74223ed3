import java.util.List;
import java.util.TreeMap;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.repository.ExecutionContextSerializer;
import org.springframework.batch.core.repository.dao.Jackson2ExecutionContextStringSerializer;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.core.step.tasklet.Tasklet;

/**
 * An application that shares a repository with Tranche: Neighbour PREFIX default|json COMMAND...
 *
 * <p>A command is one argument: "create" makes the tables and "list" prints all that they hold. "complete",
 * "fail" and "die", followed by a job's name and parameters, launch a job whose one step does that.
 */
public final class Neighbour {
    public static void main(String[] arguments) throws Exception {
        var serializer = arguments[1].equals("json") ? new Jackson2ExecutionContextStringSerializer() : null;
        var wiring = new Wiring(arguments[0], serializer, 2);

        for (String command : List.of(arguments).subList(2, arguments.length)) {
            var words = List.of(command.split(" "));

            switch (words.get(0)) {
                case "create" -> wiring.createTables();
                case "list" -> list(wiring, serializer);
                default -> launch(wiring, words.get(0), words.get(1), words.subList(2, words.size()));
            }
        }
    }

    private static void launch(Wiring wiring, String action, String name, List<String> words) {
        Tasklet tasklet = (contribution, context) -> {
            contribution.incrementWriteCount(7);
            if (action.equals("die"))
                Runtime.getRuntime().halt(0);
            if (action.equals("fail"))
                throw new IllegalStateException("as asked");
            return null;
        };
        var step = new StepBuilder("work", wiring.repository).tasklet(tasklet, wiring.transactions).build();
        var job = new JobBuilder(name, wiring.repository).start(step).build();

        try {
            var execution = wiring.launcher.run(job, Wiring.CONVERTER.getJobParameters(Wiring.properties(words)));

            System.out.println(name + ": " + execution.getStatus());
        } catch (Exception refusal) {
            System.out.println(name + ": " + refusal.getClass().getSimpleName());
        }
    }

    private static void list(Wiring wiring, ExecutionContextSerializer serializer) throws Exception {
        var history = History.of(wiring, serializer);

        for (String name : history.getJobNames()) {
            for (var instance : history.getJobInstances(name, 0, 100)) {
                for (var execution : history.getJobExecutions(instance)) {
                    System.out.printf("%s instance %d execution %d %s %s %s%n", name, instance.getInstanceId(),
                            execution.getId(), execution.getStatus(),
                            new TreeMap<>(Wiring.CONVERTER.getProperties(execution.getJobParameters())),
                            new TreeMap<>(execution.getExecutionContext().toMap()));
                    for (var step : execution.getStepExecutions())
                        System.out.printf("  %s %s read=%d written=%d skipped=%d %s%n", step.getStepName(),
                                step.getExitStatus().getExitCode(), step.getReadCount(), step.getWriteCount(),
                                step.getSkipCount(), new TreeMap<>(step.getExecutionContext().toMap()));
                }
            }
        }
    }
}
