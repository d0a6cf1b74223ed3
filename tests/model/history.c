#include "tests/model/history.h"

#include <string.h>

void history_init(History *history, LoadMode mode, int skip_limit)
{
    history->mode = mode;
    history->skip_limit = skip_limit;
    history->loaded = g_ptr_array_new();
    history->abandoned = g_ptr_array_new();
    history->attempts = g_ptr_array_new_with_free_func(g_free);
}

void history_clear(History *history)
{
    g_ptr_array_unref(history->loaded);
    g_ptr_array_unref(history->abandoned);
    g_ptr_array_unref(history->attempts);
}

bool history_has_loaded(const History *history, const Content *content)
{
    return g_ptr_array_find(history->loaded, content, NULL);
}

Attempt *history_attempt(const History *history, int64_t instance)
{
    for (guint i = 0; i < history->attempts->len; i++) {
        Attempt *attempt = history->attempts->pdata[i];

        if (attempt->instance == instance)
            return attempt;
    }
    return NULL;
}

bool history_is_intact(const History *history, const Given *given)
{
    for (int id = 0; id < MAX_ID; id++) {
        if (history->writers[id] && !history->rows.rows[id].delivery &&
            given_has_delivery(given, id / MAX_LINES))
            return false;
    }
    return true;
}

static bool share_a_delivery(const Given *one, const Given *other)
{
    for (int i = 0; i < one->count; i++) {
        if (given_has_delivery(other, one->files[i]->delivery))
            return true;
    }
    return false;
}

/* Whether the files have at most grown, been repaired or been joined by others. Where rejects may have been
 * passed over, an upsert takes no change at all, since the order of its records decides. */
static bool continues(const History *history, const Given *earlier, const Given *later)
{
    bool strictly = history->mode == LOAD_UPSERT && history->skip_limit > 0;
    int found = 0;

    for (int i = 0; i < later->count && found < earlier->count; i++) {
        found += strictly ? earlier->files[found] == later->files[i]
                          : content_keeps(earlier->files[found], later->files[i], MAX_LINES);
    }
    return found == earlier->count && (!strictly || found == 0 || later->count == found);
}

/* Whether a table without a key may get a record twice: one that another instance than `own` has written. */
static bool may_repeat(const History *history, const Given *given, const Attempt *own)
{
    for (int i = 0; i < given->count; i++) {
        const Content *file = given->files[i];
        int64_t loader = history->loaders[file->delivery];

        if (loader && (own ? loader != own->instance : !history_has_loaded(history, file)) &&
            (!history_has_loaded(history, file) || given_has_delivery(&own->committed, file->delivery)))
            return true;
        for (int other = 0; other < i; other++) {
            if (given->files[other] != file && given->files[other]->delivery == file->delivery)
                return true;
        }
    }
    return false;
}

bool history_has_doubt(const History *history, const char *path, const Given *given, const Attempt *restarted)
{
    const Attempt *own = restarted;

    if (g_ptr_array_find(history->abandoned, given->files[0], NULL))
        return true;
    for (guint i = 0; i < history->attempts->len; i++) {
        const Attempt *attempt = history->attempts->pdata[i];
        bool related = restarted ? attempt == restarted
                                 : share_a_delivery(&attempt->given, given) ||
                                       share_a_delivery(&attempt->committed, given);

        if (attempt->unsettled && (related || strcmp(attempt->path, path) == 0))
            return true;
        if (related && ((attempt->overtaken && mode_overwrites(history->mode)) ||
                        !continues(history, &attempt->committed, given)))
            return true;
        if (related && attempt->committed.count > 0)
            own = attempt;
    }
    return !mode_has_key(history->mode) && may_repeat(history, given, own);
}

static bool note_rows(History *history, int64_t instance, const Rows *rows)
{
    bool changed = rows_difference(&history->rows, rows) >= 0;

    for (int id = 0; id < MAX_ID; id++) {
        int64_t *loader = &history->loaders[rows->rows[id].delivery];

        if (rows->rows[id].delivery && !row_equal(rows->rows[id], history->rows.rows[id])) {
            history->writers[id] = instance;
            *loader = *loader == 0 || *loader == instance ? instance : -1;
        }
    }
    history->rows = *rows;
    return changed;
}

void history_note_launch(History *history, const char *path, const Given *given, const Result *result,
                         const Rows *rows)
{
    bool changed = note_rows(history, result->instance, rows);
    Attempt *own = history_attempt(history, result->instance);

    for (guint i = 0; i < history->attempts->len; i++) {
        Attempt *attempt = history->attempts->pdata[i];

        attempt->overtaken |= attempt != own && (changed || result->kind == RESULT_COMPLETED);
    }
    for (int i = 0; result->kind == RESULT_COMPLETED && i < given->count; i++)
        g_ptr_array_add(history->loaded, (void *)given->files[i]);
    if (result->kind == RESULT_COMPLETED || result->kind == RESULT_NOOP || !result->instance) {
        g_ptr_array_remove(history->attempts, own);
        return;
    }
    if (!own)
        g_ptr_array_add(history->attempts, own = g_new0(Attempt, 1));
    own->instance = result->instance;
    own->execution = result->execution;
    own->path = path;
    own->given = *given;
    /* Rows that an upsert leaves as they are count too. */
    if (result->kind != RESULT_REFUSED && (changed || result->tally.written > 0))
        own->committed = *given;
    if (changed)
        own->emptied = own->unsettled = false;
}

void history_note_abandoned(History *history, Attempt *attempt)
{
    for (int i = 0; attempt && i < attempt->given.count; i++)
        g_ptr_array_add(history->abandoned, (void *)attempt->given.files[i]);
    g_ptr_array_remove(history->attempts, attempt);
}

void history_note_emptied(History *history, bool by_crash)
{
    memset(&history->rows, 0, sizeof history->rows);
    for (guint i = 0; i < history->attempts->len; i++) {
        Attempt *attempt = history->attempts->pdata[i];

        attempt->emptied = true;
        attempt->unsettled |= !by_crash && attempt->committed.count > 0;
    }
}

void history_note_edit(History *history)
{
    for (guint i = 0; i < history->attempts->len; i++)
        ((Attempt *)history->attempts->pdata[i])->unsettled = true;
}
