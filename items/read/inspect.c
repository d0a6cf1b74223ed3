#include "items/read/inspect.h"

#include "items/read/files.h"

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

bool inspect_signature(Cursor *cursor, Error **error)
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

void inspection_clear(Inspection *inspection)
{
    if (inspection->unseen)
        g_string_free(g_steal_pointer(&inspection->unseen), TRUE);
}

/* Counts what a text holds, except a character that may continue after it. Gives where that starts. */
static const char *count(Inspection *self, const char *start, const char *end)
{
    const char *at = start;

    while ((at = text_find_flaw(at, end, &self->valid)) < end) {
        if (!self->whole && end - at < LONGEST_CHARACTER)
            break;
        if (*at == '\0')
            self->nul = true;
        else if (self->invalid++ == 0)
            self->first_invalid = self->size + (at - start);
        at++;
    }
    self->size += at - start;
    return at;
}

/* Where this stops in an archive decides the plan's "length", which a restart compares. */
void inspection_add(Inspection *inspection, const Cursor *cursor, const char *block, size_t size)
{
    static const char padding[SCAN_WIDTH];
    const Unpacker *unpacker = stream_unpacker(cursor->stream);

    if (inspection_is_done(inspection))
        return;
    g_autoptr(GString) joined = g_steal_pointer(&inspection->unseen);

    inspection->whole = size == 0;
    if (joined) {
        size = g_string_append_len(joined, block, (gssize)size)->len;
        block = g_string_append_len(joined, padding, sizeof padding)->str;
    }
    const char *end = block + size;
    const char *rest = size >= LONGEST_CHARACTER || inspection->whole ? count(inspection, block, end) : block;

    if (rest < end)
        inspection->unseen = g_string_new_len(rest, end - rest);
    if (unpacker_is_compressed(unpacker) && inspection->size >= ARCHIVE_INSPECTED)
        inspection->stored = unpacker_progress(unpacker);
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

bool inspection_conclude(const Inspection *inspection, const Cursor *cursor, int64_t size, Context *file,
                         Error **error)
{
    if (inspection->invalid > 0 &&
        (cursor->source.encoding || inspection->valid < VALID_PER_DAMAGED * inspection->invalid))
        return refuse_at(&cursor->source, inspection->first_invalid, error);

    double share = inspection->whole ? 1 : (double)inspection->stored / (double)size;
    TextQuality quality = inspection->whole && !inspection->nul ? TEXT_CLEAN : TEXT_UNCHECKED;

    context_set_long(file, "length", (int64_t)((double)inspection->size / share));
    context_set_bool(file, "plain", stream_is_plain(cursor->stream));
    context_set_long(file, "text", inspection->invalid > 0 ? TEXT_DAMAGED : quality);
    return true;
}

bool inspect_record(Record *record)
{
    const char *end = record->text + record->len;
    int64_t wide = 0;
    const char *flaw = text_find_flaw(record->text, end, &wide);

    if (flaw == end)
        return true;
    record->kind = RECORD_BAD;
    record->fault =
        *flaw ? "the record is not valid UTF-8, unlike most of the file; repair it, or set \"encoding\""
              : "the record holds a NUL byte, which text cannot; remove it";
    return !*flaw;
}
