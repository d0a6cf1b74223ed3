#include "core/status.h"

static const char *const NAMES[] = {"COMPLETED", "STARTING", "STARTED",   "STOPPING",
                                    "STOPPED",   "FAILED",   "ABANDONED", "UNKNOWN"};

static const struct {
    const char *column;
    size_t offset;
} COUNTERS[] = {
    {"commit_count", offsetof(Counts, commits)},
    {"rollback_count", offsetof(Counts, rollbacks)},
    {"read_count", offsetof(Counts, read)},
    {"filter_count", offsetof(Counts, filtered)},
    {"write_count", offsetof(Counts, written)},
    {"read_skip_count", offsetof(Counts, read_skips)},
    {"process_skip_count", offsetof(Counts, process_skips)},
    {"write_skip_count", offsetof(Counts, write_skips)},
};

#define COUNTER(counts, i) G_STRUCT_MEMBER(int64_t, counts, COUNTERS[i].offset)

const char *status_name(Status status)
{
    return NAMES[status];
}

Status status_parse(const char *name)
{
    Status status = STATUS_COMPLETED;

    while (status < STATUS_UNKNOWN && g_strcmp0(name, NAMES[status]) != 0)
        status++;
    return status;
}

bool status_is_running(Status status)
{
    return status >= STATUS_STARTING && status <= STATUS_STOPPING;
}

void ending_set(Ending *ending, Status status, const char *exit_code, const char *message)
{
    Ending next = {status, g_strdup(exit_code ? exit_code : status_name(status)), g_strdup(message)};

    ending_clear(ending);
    *ending = next;
}

const char *exit_code_passed_on(const char *exit_code)
{
    return g_strcmp0(exit_code, EXIT_REFUSED) == 0 || g_strcmp0(exit_code, EXIT_REPLAN) == 0 ? exit_code
                                                                                             : NULL;
}

void ending_clear(Ending *ending)
{
    g_clear_pointer(&ending->exit_code, g_free);
    g_clear_pointer(&ending->message, g_free);
}

void counts_add(Counts *sum, const Counts *more)
{
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTERS); i++)
        COUNTER(sum, i) += COUNTER(more, i);
}

int64_t counts_skipped(const Counts *counts)
{
    return counts->read_skips + counts->process_skips + counts->write_skips;
}

int64_t counts_records(const Counts *counts)
{
    return counts->read + counts->read_skips;
}

json_t *counts_to_json(const Counts *counts)
{
    json_t *object = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(COUNTERS); i++)
        context_set_long(object, COUNTERS[i].column, COUNTER(counts, i));
    return object;
}

Counts counts_from_json(const json_t *object)
{
    Counts counts = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(COUNTERS); i++)
        COUNTER(&counts, i) = context_long(object, COUNTERS[i].column, 0);
    return counts;
}
