#include "items/read/inspect.h"

/* Unpacking an archive twice would cost as much as loading it, so only its start is inspected. */
#define ARCHIVE_INSPECTED ((int64_t)32 << 20)
#define SIGNATURE_SIZE 512
#define LONGEST_CHARACTER 4
/* Other encodings hit on valid UTF-8 by chance, but not this many times as often as they miss it. */
#define VALID_PER_DAMAGED 4

#define SAVE_AS "save the sheet as CSV"
#define UNPACK "unpack it first; gzip and zstd are read directly"

static const struct {
    size_t offset;
    const char *magic, *kind, *advice;
} SIGNATURES[] = {
    {0, "PK\x03\x04", "a spreadsheet (.xlsx, .ods) or a zip archive", SAVE_AS ", or unpack the archive"},
    {0, "\xd0\xcf\x11\xe0", "an Excel spreadsheet (.xls)", SAVE_AS},
    {0, "%PDF-", "a PDF document", "ask for the data as CSV"},
    {0, "PAR1\x15", "a Parquet file", "convert it to CSV or JSON Lines"},
    {0, "PGDMP\x01", "a PostgreSQL dump", "load it with pg_restore"},
    {0,
     "\xfd"
     "7zXZ",
     "an xz archive", UNPACK},
    {0, "7z\xbc\xaf", "a 7-Zip archive", UNPACK},
    {0, "Rar!\x1a", "a RAR archive", UNPACK},
    {0, "\x1f\x8b", "a gzip archive inside another archive", UNPACK},
    {4, "1AY&SY", "a bzip2 archive", UNPACK},
    {256, "\0ustar", "a tar archive", UNPACK},
};

bool inspect_refuse(const Source *source, int64_t line, Error **error)
{
    return error_set(error, ERROR_FAILED,
                     AT_LINE
                     "the text is not valid %s; set \"encoding\" to the one that the file was saved in "
                     "(for example \"windows-1252\" or \"UTF-16\")",
                     source->name, line, source->encoding ? source->encoding : "UTF-8");
}

static bool check_signature(Cursor *cursor, Error **error)
{
    Window start;

    if (!cursor_peek(cursor, SIGNATURE_SIZE, &start, error))
        return false;
    size_t size = (size_t)(start.end - start.at);

    for (size_t i = 0; i < G_N_ELEMENTS(SIGNATURES); i++) {
        size_t len = 1 + strlen(SIGNATURES[i].magic + 1);

        if (size >= SIGNATURES[i].offset + len &&
            memcmp(start.at + SIGNATURES[i].offset, SIGNATURES[i].magic, len) == 0)
            return error_set(error, ERROR_FAILED, "%s is %s, not text; %s", cursor->source.name,
                             SIGNATURES[i].kind, SIGNATURES[i].advice);
    }
    /* In UTF-16 every other byte of ASCII text is NUL, which would otherwise look like damage to each row. */
    bool wide = size >= 4 && ((!start.at[0] && !start.at[2]) || (!start.at[1] && !start.at[3]));

    return !wide || inspect_refuse(&cursor->source, 1, error);
}

typedef struct {
    int64_t size, valid, invalid;
    int64_t first_invalid; /* its offset */
    bool nul, whole;
} Tally;

/* Counts what a window holds, except a character that may continue in the next. Gives how much that was. */
static size_t tally_add(Tally *tally, const Window *window)
{
    const char *at = window->at;

    while ((at = text_find_flaw(at, window->end, &tally->valid)) < window->end) {
        if (window->after != WINDOW_LAST && window->end - at < LONGEST_CHARACTER)
            break;
        if (*at == '\0')
            tally->nul = true;
        else if (tally->invalid++ == 0)
            tally->first_invalid = tally->size + (at - window->at);
        at++;
    }
    tally->size += at - window->at;
    tally->whole = window->after == WINDOW_LAST;
    return (size_t)(at - window->at);
}

static bool refuse_at(const Source *source, int64_t offset, Error **error)
{
    g_autoptr(Cursor) cursor = cursor_open(source, (Mark){0, 1}, error);
    Window window;

    while (cursor && cursor_peek(cursor, 3, &window, error)) {
        size_t size = (size_t)(window.end - window.at);
        size_t left = (size_t)(offset - cursor->mark.offset);

        if (left <= size) {
            cursor_skip(cursor, left);
            return inspect_refuse(source, cursor->mark.line, error);
        }
        cursor_skip(cursor, size - (window.end[-1] == '\r'));
    }
    return false;
}

bool inspect_file(const Env *env, Cursor *cursor, int64_t size, Context *file, Error **error)
{
    const Unpacker *unpacker = stream_unpacker(cursor->stream);
    Tally tally = {0};
    Window window;

    if (!check_signature(cursor, error))
        return false;
    while (!tally.whole && !(unpacker_is_compressed(unpacker) && tally.size >= ARCHIVE_INSPECTED)) {
        if (!files_go_on(env, error) || !cursor_peek(cursor, LONGEST_CHARACTER, &window, error))
            return false;
        cursor_drop(cursor, tally_add(&tally, &window));
    }
    if (tally.invalid > 0 && (cursor->source.encoding || tally.valid < VALID_PER_DAMAGED * tally.invalid))
        return refuse_at(&cursor->source, tally.first_invalid, error);

    double share = tally.whole ? 1 : (double)unpacker_progress(unpacker) / (double)size;
    TextQuality quality = tally.whole && !tally.nul ? TEXT_CLEAN : TEXT_UNCHECKED;

    context_set_long(file, "length", (int64_t)((double)tally.size / share));
    context_set_bool(file, "plain", stream_is_plain(cursor->stream));
    context_set_long(file, "text", tally.invalid > 0 ? TEXT_DAMAGED : quality);
    return true;
}
