/* The keys of a job file. */
#include "engine/job/job.h"

#include "core/parameters.h"

static const Setting PARAMETER_SETTINGS[] = {
    {"type", SETTING_LITERAL, "A `file` is a path, and its content is part of the instance's identity.",
     .fallback = "\"string\"", .choices = PARAMETER_TYPES},
    {"required", SETTING_BOOL, "Whether a launch without a value or a default is refused.",
     .fallback = "true"},
    {"default", SETTING_ANY, "The value when a launch gives none."},
    {"duplicates", SETTING_LITERAL,
     "For a `file` that repeats records which the job has appended before: `load` them again, or `skip` "
     "them. "
     "Without this key it is refused.",
     .choices = "load|skip"},
    {"identifying", SETTING_BOOL, "Whether another value makes another instance.", .fallback = "true"},
    {0},
};

static const Setting HOOK_SETTINGS[] = {
    {"before", SETTING_ANY, "A task, or a list of them, to run first. If one fails, the rest does not run."},
    {"after", SETTING_ANY, "Tasks to run after completing."},
    {"failure", SETTING_ANY, "Tasks to run after failing, each time."},
    {0},
};

static const Setting SKIP_SETTINGS[] = {
    {"limit", SETTING_NUMBER,
     "How many bad records the step may set aside, over all partitions and restarts.", .fallback = "0",
     .choices = "unlimited"},
    {"on", SETTING_TEXTS,
     "Skip only these: `parse`, `process`, `conversion`, `database`, a SQLSTATE such as `23505`, or its "
     "first two characters."},
    {0},
};

static const Setting RETRY_SETTINGS[] = {
    {"limit", SETTING_NUMBER,
     "How often a chunk or task is tried again after a deadlock, a serialization failure or a lock time-out.",
     .fallback = "10"},
    {0},
};

const Setting TUNING_SETTINGS[] = {
    {"chunk", SETTING_NUMBER,
     "Records a transaction. `auto` takes up to 65,536, and fewer if they are large or slow.",
     .fallback = "\"auto\"", .choices = "auto"},
    {"partitions", SETTING_NUMBER,
     "How many ranges to split the input into, up to 10,000. `auto` splits only where order cannot matter.",
     .fallback = "\"auto\"", .choices = "auto"},
    {"max_parallel", SETTING_NUMBER, "How many partitions may run at once, over all workers."},
    {"skip", SETTING_OBJECT, "Which bad records are set aside instead of failing the step.", .fallback = "{}",
     .members = SKIP_SETTINGS},
    {"retry", SETTING_OBJECT, "What to do about errors that may pass.", .fallback = "{}",
     .members = RETRY_SETTINGS},
    {0},
};

const Setting STEP_SETTINGS[] = {
    {"name", SETTING_LITERAL, "Unique in the job; a restart finds the step by it.", .required = true},
    {"read", SETTING_ANY, "A chunk step's reader."},
    {"process", SETTING_ANY, "A list of processors, applied in order."},
    {"write", SETTING_ANY, "A chunk step's writer, or a list of writers that each get every record."},
    {"task", SETTING_ANY, "A task, in place of `read` and `write`."},
    {"decide", SETTING_LITERAL,
     "A query whose first value is the exit code. It runs again on every restart."},
    {"parallel", SETTING_ANY, "Branches that run at the same time, each a step or a list of steps."},
    {.members = TUNING_SETTINGS},
    {"on", SETTING_ANY,
     "Where to go for each exit code or pattern: a step's name, `$end`, `$fail` or `$stop:STEP`."},
    {"hooks", SETTING_OBJECT, "Tasks to run around the step.", .members = HOOK_SETTINGS},
    {"allow_start_if_complete", SETTING_BOOL, "Run the step on a restart even if it has completed."},
    {"start_limit", SETTING_NUMBER, "How often the step may be started in one instance."},
    {0},
};

const Setting JOB_SETTINGS[] = {
    {"name", SETTING_LITERAL, "What requests call the job; instances are kept under it.", .required = true},
    {"description", SETTING_LITERAL, "What the job is for."},
    {"parameters", SETTING_NAMED, "The parameters by name. Without this key the job takes any.",
     .members = PARAMETER_SETTINGS},
    {"steps", SETTING_ANY, "A list of steps. The job starts at the first.", .required = true},
    {"hooks", SETTING_OBJECT, "Tasks to run around the job.", .members = HOOK_SETTINGS},
    {"restartable", SETTING_BOOL, "Whether an instance that failed or stopped may run again.",
     .fallback = "true"},
    {"concurrency", SETTING_NUMBER,
     "How many executions may run at once. Further ones wait, and start in order."},
    {"plugins", SETTING_TEXTS,
     "Shared objects that add the job's own item types. Parameters are not filled in."},
    {"triggers", SETTING_ANY, "A list of what makes the workers launch the job by themselves."},
    {"$schema", SETTING_LITERAL, "For editors; it is ignored."},
    {0},
};
