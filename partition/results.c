#include "partition/results.h"

bool partitions_conclude(const StepState *manager, bool stopping, Changes *changes, Ending *ending)
{
    if (manager->worst_status != STATUS_COMPLETED) {
        ending_set(ending, manager->worst_status, exit_code_passed_on(manager->worst_exit_code),
                   manager->worst_message);
    } else if (!manager->publishes) {
        ending_set(ending, STATUS_COMPLETED, manager->load_skipped ? EXIT_WITH_SKIPS : NULL, NULL);
    } else if (stopping) {
        ending_set(ending, STATUS_STOPPED, NULL, NULL);
    } else {
        changes_publish_step(changes, manager->id);
        return false;
    }
    changes_end_step(changes, manager->id, ending);
    return true;
}
