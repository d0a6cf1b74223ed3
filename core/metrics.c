#include "core/metrics.h"

static const double BOUNDS_S[] = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60};
static const Status ENDINGS[] = {STATUS_COMPLETED, STATUS_STOPPED, STATUS_FAILED};

typedef struct {
    int64_t endings[STATUS_UNKNOWN + 1];
    Counts counts;
    int64_t chunks, chunks_within[G_N_ELEMENTS(BOUNDS_S)];
    double chunks_s;
} Tally;

static GMutex mutex;
static GTree *tallies; /* by job */
static int64_t refusals, takeovers;

static Tally *tally_of(const char *job)
{
    if (!tallies)
        tallies = g_tree_new((GCompareFunc)g_strcmp0);
    if (!g_tree_lookup(tallies, job))
        g_tree_insert(tallies, g_strdup(job), g_new0(Tally, 1));
    return g_tree_lookup(tallies, job);
}

void metrics_count_chunk(const char *job, const Counts *counts, int64_t took_us)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    Tally *tally = tally_of(job);
    double took_s = (double)took_us / G_USEC_PER_SEC;

    counts_add(&tally->counts, counts);
    tally->chunks++;
    tally->chunks_s += took_s;
    for (size_t i = 0; i < G_N_ELEMENTS(BOUNDS_S); i++)
        tally->chunks_within[i] += took_s <= BOUNDS_S[i];
}

void metrics_count_ending(const char *job, Status status)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    tally_of(job)->endings[status]++;
}

void metrics_count_refusal(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    refusals++;
}

void metrics_count_takeovers(size_t count)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    takeovers += (int64_t)count;
}

void metrics_expect(const char *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    tally_of(job);
}

void metrics_append_family(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP tranche_%s %s\n# TYPE tranche_%s %s\n", name, help, name, type);
}

void metrics_append_sample(GString *out, const char *name, const char *job, const char *label, double value)
{
    g_autoptr(GString) labels = g_string_new(job);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    /* Prometheus keeps the label "job" for itself. */
    if (job) {
        g_string_replace(labels, "\\", "\\\\", 0);
        g_string_replace(labels, "\"", "\\\"", 0);
        g_string_replace(labels, "\n", "\\n", 0);
        g_string_append(g_string_prepend(labels, "job_name=\""), label ? "\"," : "\"");
    }
    if (label)
        g_string_append(labels, label);
    g_string_append_printf(out, labels->len ? "tranche_%s{%s} %s\n" : "tranche_%s%s %s\n", name, labels->str,
                           g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static gboolean append_endings(void *job, void *value, void *out)
{
    const Tally *tally = value;

    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        g_autofree char *label = g_strdup_printf("status=\"%s\"", status_name(ENDINGS[i]));

        metrics_append_sample(out, "executions_ended_total", job, label, (double)tally->endings[ENDINGS[i]]);
    }
    return FALSE;
}

static gboolean append_rows(void *job, void *value, void *out)
{
    const Counts *counts = &((const Tally *)value)->counts;

    metrics_append_sample(out, "rows_total", job, "outcome=\"written\"", (double)counts->written);
    metrics_append_sample(out, "rows_total", job, "outcome=\"filtered\"", (double)counts->filtered);
    metrics_append_sample(out, "rows_total", job, "outcome=\"rejected\"", (double)counts_skipped(counts));
    return FALSE;
}

static gboolean append_chunks(void *job, void *value, void *out)
{
    const Tally *tally = value;

    for (size_t i = 0; i < G_N_ELEMENTS(BOUNDS_S); i++) {
        g_autofree char *label = g_strdup_printf("le=\"%g\"", BOUNDS_S[i]);

        metrics_append_sample(out, "chunk_seconds_bucket", job, label, (double)tally->chunks_within[i]);
    }
    metrics_append_sample(out, "chunk_seconds_bucket", job, "le=\"+Inf\"", (double)tally->chunks);
    metrics_append_sample(out, "chunk_seconds_sum", job, NULL, tally->chunks_s);
    metrics_append_sample(out, "chunk_seconds_count", job, NULL, (double)tally->chunks);
    return FALSE;
}

static void append_each_job(GString *out, GTraverseFunc append)
{
    if (tallies)
        g_tree_foreach(tallies, append, out);
}

void metrics_append_counters(GString *out)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    metrics_append_family(out, "executions_ended_total", "counter", "Executions that this worker has ended.");
    append_each_job(out, append_endings);
    metrics_append_family(out, "rows_total", "counter", "Input records that this worker has committed.");
    append_each_job(out, append_rows);
    metrics_append_family(out, "chunk_seconds", "histogram", "The time to write and commit one chunk.");
    append_each_job(out, append_chunks);
    metrics_append_family(out, "requests_refused_total", "counter", "Launches that this worker has refused.");
    metrics_append_sample(out, "requests_refused_total", NULL, NULL, (double)refusals);
    metrics_append_family(out, "takeovers_total", "counter",
                          "Work that this worker has freed from dead ones.");
    metrics_append_sample(out, "takeovers_total", NULL, NULL, (double)takeovers);
}
