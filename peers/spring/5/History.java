import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.explore.support.JobExplorerFactoryBean;
import org.springframework.batch.core.repository.ExecutionContextSerializer;

/** Spring Batch 5 reads its history through an explorer, which has settings of its own. */
final class History {
    static JobExplorer of(Wiring wiring, ExecutionContextSerializer serializer) throws Exception {
        var factory = new JobExplorerFactoryBean();

        factory.setDataSource(wiring.source);
        factory.setTransactionManager(wiring.transactions);
        factory.setTablePrefix(wiring.prefix);
        factory.setSerializer(serializer);
        factory.afterPropertiesSet();
        return factory.getObject();
    }
}
