#include "tests/model/model.h"

#include <string.h>

bool mode_appends(LoadMode mode)
{
    return mode == LOAD_APPEND || mode == LOAD_KEYED || mode == LOAD_ATOMIC;
}

bool mode_has_key(LoadMode mode)
{
    return mode != LOAD_APPEND && mode != LOAD_ATOMIC;
}

bool mode_overwrites(LoadMode mode)
{
    return mode == LOAD_UPSERT || mode == LOAD_REPLACE || mode == LOAD_SYNC;
}

bool row_equal(StoredRow one, StoredRow other)
{
    return one.delivery == other.delivery && one.line == other.line && one.version == other.version;
}

int rows_count(const Rows *rows)
{
    int count = 0;

    for (int id = 0; id < MAX_ID; id++)
        count += rows->rows[id].delivery != 0;
    return count;
}

int rows_difference(const Rows *one, const Rows *other)
{
    for (int id = 0; id < MAX_ID; id++) {
        if (!row_equal(one->rows[id], other->rows[id]))
            return id;
    }
    return -1;
}

bool given_has_row(const Given *given, int id, StoredRow row)
{
    for (int i = 0; i < given->count; i++) {
        const Content *file = given->files[i];

        if (file->delivery == row.delivery && row.line < file->count && !file->lines[row.line].bad &&
            file->lines[row.line].id == id && file->lines[row.line].version == row.version)
            return true;
    }
    return false;
}

bool given_has_delivery(const Given *given, int delivery)
{
    for (int i = 0; i < given->count; i++) {
        if (given->files[i]->delivery == delivery)
            return true;
    }
    return false;
}

bool content_keeps(const Content *earlier, const Content *later, int lines)
{
    for (int i = 0; i < MIN(earlier->count, lines); i++) {
        if (i >= later->count ||
            (!earlier->lines[i].bad && earlier->lines[i].version != later->lines[i].version))
            return false;
    }
    return earlier->delivery == later->delivery;
}

static void load_row(StoredRow *place, StoredRow row, LoadMode mode, Tally *tally)
{
    if (place->delivery && (mode == LOAD_KEYED || mode == LOAD_REPLACE)) {
        tally->skipped++;
        return;
    }
    tally->written++;
    if (place->delivery && (mode == LOAD_IGNORE || row_equal(*place, row))) {
        tally->unchanged++;
        return;
    }
    /* Without a key too: the table is to have each line of a delivery once, as the sender last gave it. */
    *(place->delivery ? &tally->updated : &tally->inserted) += 1;
    *place = row;
}

static bool is_copy(const Given *given, int index)
{
    for (int i = 0; i < index; i++) {
        if (given->files[i] == given->files[index])
            return true;
    }
    return false;
}

Tally model_load(Rows *rows, LoadMode mode, const Given *given)
{
    bool named[MAX_ID] = {0};
    Tally tally = {0};

    if (mode == LOAD_REPLACE) {
        tally.deleted = rows_count(rows);
        memset(rows, 0, sizeof *rows);
    }
    for (int i = 0; i < given->count; i++) {
        const Content *file = given->files[i];

        for (int at = 0; at < file->count && !(mode_appends(mode) && is_copy(given, i)); at++) {
            Line line = file->lines[at];

            named[line.id] = true;
            if (line.bad)
                tally.skipped++;
            else
                load_row(&rows->rows[line.id], (StoredRow){file->delivery, at, line.version}, mode, &tally);
        }
    }
    for (int id = 0; mode == LOAD_SYNC && id < MAX_ID; id++) {
        if (rows->rows[id].delivery && !named[id]) {
            rows->rows[id] = (StoredRow){0};
            tally.deleted++;
        }
    }
    return tally;
}
