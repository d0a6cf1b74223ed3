import org.springframework.batch.core.repository.ExecutionContextSerializer;
import org.springframework.batch.core.repository.JobRepository;

/** Spring Batch 6 reads its history through the repository. */
final class History {
    static JobRepository of(Wiring wiring, ExecutionContextSerializer serializer) {
        return wiring.repository;
    }
}
