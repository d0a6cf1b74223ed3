/* What the commands that launch a job share. */
#pragma once

#include "engine/manager/launch.h"
#include "worker/cli/command.h"

#define FLAG_NEXT                                                                                            \
    {                                                                                                        \
        "next", FLAG_SWITCH, NULL, "Launch a new instance, with the next run.id."                            \
    }
#define FLAG_AGAIN                                                                                           \
    {                                                                                                        \
        "again", FLAG_SWITCH, NULL, "Launch even if the instance is complete or the file was loaded before." \
    }
#define FLAG_FROM_START                                                                                      \
    {                                                                                                        \
        "from-start", FLAG_SWITCH, NULL,                                                                     \
            "Forget the checkpoints and rejects of unfinished steps, and load all."                          \
    }
#define FLAG_RESUME                                                                                          \
    {                                                                                                        \
        "resume", FLAG_SWITCH, NULL, "Go on from the checkpoints, though the table or the job has changed."  \
    }
#define FLAG_DUPLICATES                                                                                      \
    {                                                                                                        \
        "duplicates", FLAG_VALUE, "load|skip", "What to do with records that an earlier file has loaded."    \
    }
#define FLAG_SKIP_LIMIT                                                                                      \
    {                                                                                                        \
        "skip-limit", FLAG_VALUE, "N", "Set aside up to N bad records a step, or \"unlimited\"."             \
    }

/* `name` is a job file's path, or the name of a job in the folder of job files. */
Job *find_job(const Config *config, const char *name, Error **error);

/* From name=value words. */
json_t *parse_arguments(char *const *words, Error **error);

/* Applies --skip-limit, if given. The caller owns a reference. */
Job *adjust_job(const Invocation *invocation, Job *job, Error **error);

/* Those of --from-start, --resume and --duplicates that were given, as ANSWER_SETTINGS. */
Context *parse_answers(const Invocation *invocation, Error **error);

/* Adds what those flags, --next, --again and --skip-limit say to a request. */
bool adjust_launch(const Invocation *invocation, Launch *request, Error **error);

/* Runs a launch in the foreground, as adjust_launch leaves it, and reports its end. With
 * `restarted_id`, it restarts that execution instead. */
ExitStatus run_here(const Invocation *invocation, Ledger *ledger, Launch request, int64_t restarted_id,
                    Error **error);
