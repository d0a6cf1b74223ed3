import com.zaxxer.hikari.HikariDataSource;
import java.util.List;
import java.util.Properties;
import org.springframework.batch.core.converter.DefaultJobParametersConverter;
import org.springframework.batch.core.launch.support.TaskExecutorJobLauncher;
import org.springframework.batch.core.repository.ExecutionContextSerializer;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JobRepositoryFactoryBean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** A JDBC job repository and a launcher, with only what Spring Batch 5 and 6 both have. */
final class Wiring {
    static final DefaultJobParametersConverter CONVERTER = new DefaultJobParametersConverter();

    final HikariDataSource source = new HikariDataSource();
    final JdbcTransactionManager transactions = new JdbcTransactionManager(source);
    final TaskExecutorJobLauncher launcher = new TaskExecutorJobLauncher();
    final JobRepository repository;
    final String prefix;

    /** A null serializer leaves Spring's default. */
    Wiring(String prefix, ExecutionContextSerializer serializer, int connections) throws Exception {
        var factory = new JobRepositoryFactoryBean();

        this.prefix = prefix;
        source.setJdbcUrl(System.getProperty("url"));
        source.setUsername(System.getProperty("user"));
        source.addDataSourceProperty("reWriteBatchedInserts", "true");
        source.addDataSourceProperty("stringtype", "unspecified");
        source.setMaximumPoolSize(connections);
        factory.setDataSource(source);
        factory.setTransactionManager(transactions);
        factory.setTablePrefix(prefix);
        if (serializer != null)
            factory.setSerializer(serializer);
        factory.afterPropertiesSet();
        repository = factory.getObject();
        launcher.setJobRepository(repository);
        launcher.afterPropertiesSet();
    }

    /** Runs the DDL that Spring Batch ships. */
    void createTables() throws Exception {
        var script = new ClassPathResource("org/springframework/batch/core/schema-postgresql.sql");

        new JdbcTemplate(source).execute(new String(script.getContentAsByteArray()).replace("BATCH_", prefix));
    }

    /** From words of the form name=value[,type[,identifying]]. */
    static Properties properties(List<String> words) {
        var properties = new Properties();

        for (String word : words)
            properties.setProperty(word.split("=", 2)[0], word.split("=", 2)[1]);
        return properties;
    }
}
