#include "partition/stretch.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A stretch's digest is a polynomial over its records' hashes, so that a window can slide along the input. */
#define BASE 0x9E3779B97F4A7C15ULL

enum {
    STRETCH_SOURCE,
    STRETCH_OFFSET,
    STRETCH_FIRST_LINE,
    STRETCH_LAST_LINE,
    STRETCH_RECORDS,
    STRETCH_DIGEST
};
enum {
    LOADED_SOURCE,
    LOADED_FIRST_OFFSET,
    LOADED_LAST_OFFSET
};

typedef struct {
    uint64_t hash, offset, line;
} Record;

struct StretchFinder {
    const json_t *wanted;
    json_t *found, *loaded;
    uint32_t source;
    bool follows_match; /* the window starts right after the last stretch found */

    uint64_t records, wanted_digest; /* of the stretch that is being looked for */
    uint64_t first_weight;           /* BASE to the power of `records` */
    Record *window;                  /* a ring of that many */
    uint64_t seen, digest;
};

static uint64_t number(const json_t *list, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

static uint64_t hash_of(const Chunk *chunk, const Row *row)
{
    return cell_is_null(row->raw) ? 0 : XXH3_64bits(chunk_text(chunk, row->raw), row->raw.len);
}

static json_t *stretch_new(uint32_t source, uint64_t offset, uint64_t first_line, uint64_t last_line,
                           uint64_t records, uint64_t digest)
{
    return json_pack("[IIIIII]", (json_int_t)source, (json_int_t)offset, (json_int_t)first_line,
                     (json_int_t)last_line, (json_int_t)records, (json_int_t)digest);
}

static bool is_committed(const Row *row)
{
    return row->fate == ROW_LIVE || row->fate == ROW_FILTERED;
}

void stretches_collect(const Chunk *chunk, json_t *stretches)
{
    const Row *end = chunk->rows + chunk->count;

    for (const Row *row = chunk->rows; row < end;) {
        const Row *first = row;
        uint64_t digest = 0;

        for (; row < end && is_committed(row) && row->source == first->source; row++)
            digest = digest * BASE + hash_of(chunk, row);
        if (row == first)
            row++;
        else
            json_array_append_new(stretches, stretch_new(first->source, first->offset, first->line,
                                                         row[-1].line, (uint64_t)(row - first), digest));
    }
}

static const json_t *current(const StretchFinder *finder)
{
    return json_array_get(finder->wanted, json_array_size(finder->found));
}

static void look_for_next(StretchFinder *finder)
{
    finder->records = number(current(finder), STRETCH_RECORDS);
    finder->wanted_digest = number(current(finder), STRETCH_DIGEST);
    finder->window = g_renew(Record, finder->window, finder->records);
    finder->seen = finder->digest = 0;
    finder->first_weight = 1;
    for (uint64_t i = 0; i < finder->records; i++)
        finder->first_weight *= BASE;
}

StretchFinder *stretch_finder_new(const json_t *stretches)
{
    StretchFinder *finder = g_new0(StretchFinder, 1);

    finder->wanted = stretches;
    finder->found = json_array();
    finder->loaded = json_array();
    look_for_next(finder);
    return finder;
}

void stretch_finder_free(StretchFinder *finder)
{
    json_decref(finder->found);
    json_decref(finder->loaded);
    g_free(finder->window);
    g_free(finder);
}

static void note_match(StretchFinder *finder, const Row *last)
{
    const Record *first = &finder->window[finder->seen % finder->records];

    json_array_append_new(finder->found, stretch_new(last->source, first->offset, first->line, last->line,
                                                     finder->records, finder->digest));
    if (finder->follows_match && finder->seen == finder->records)
        json_array_set_new(json_array_get(finder->loaded, json_array_size(finder->loaded) - 1),
                           LOADED_LAST_OFFSET, json_integer((json_int_t)last->offset));
    else
        json_array_append_new(finder->loaded, json_pack("[III]", (json_int_t)last->source,
                                                        (json_int_t)first->offset, (json_int_t)last->offset));
    finder->follows_match = true;
    look_for_next(finder);
}

void stretch_finder_feed(StretchFinder *finder, const Chunk *chunk)
{
    for (uint32_t i = 0; i < chunk->count && finder->records > 0; i++) {
        const Row *row = &chunk->rows[i];

        if (row->source != finder->source) {
            finder->source = row->source;
            finder->follows_match = false;
            finder->seen = finder->digest = 0;
        }
        Record *place = &finder->window[finder->seen % finder->records];
        uint64_t leaving = finder->seen >= finder->records ? place->hash : 0;

        *place = (Record){hash_of(chunk, row), row->offset, row->line};
        finder->digest = finder->digest * BASE + place->hash - leaving * finder->first_weight;
        if (++finder->seen >= finder->records && finder->digest == finder->wanted_digest)
            note_match(finder, row);
    }
}

bool stretch_finder_missing(const StretchFinder *finder, StretchPlace *was)
{
    const json_t *stretch = current(finder);

    if (stretch && was)
        *was = (StretchPlace){(uint32_t)number(stretch, STRETCH_SOURCE), number(stretch, STRETCH_FIRST_LINE),
                              number(stretch, STRETCH_LAST_LINE)};
    return stretch != NULL;
}

json_t *stretch_finder_found(const StretchFinder *finder)
{
    return finder->found;
}

json_t *stretch_finder_loaded(const StretchFinder *finder)
{
    return finder->loaded;
}

static bool ends_before(const json_t *interval, const Row *row)
{
    uint64_t source = number(interval, LOADED_SOURCE);

    return source < row->source ||
           (source == row->source && number(interval, LOADED_LAST_OFFSET) < row->offset);
}

void stretches_mark(const json_t *loaded, Chunk *chunk)
{
    size_t count = json_array_size(loaded);
    size_t at = 0;

    for (size_t high = count; chunk->count > 0 && at < high;) {
        size_t middle = at + (high - at) / 2;

        if (ends_before(json_array_get(loaded, middle), &chunk->rows[0]))
            at = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = 0; i < chunk->count && at < count; i++) {
        Row *row = &chunk->rows[i];

        while (at < count && ends_before(json_array_get(loaded, at), row))
            at++;
        const json_t *interval = json_array_get(loaded, at);

        if (interval && number(interval, LOADED_SOURCE) == row->source &&
            number(interval, LOADED_FIRST_OFFSET) <= row->offset)
            row->fate = ROW_LOADED_BEFORE;
    }
}
