/* What all file readers share: the plan, byte ranges, positions and the walk from file to file. A format says
 * where records end and what their fields are.
 *
 * The plan holds "fields" (the names), "sources" and, for each source, an entry in "files":
 *     stamp          pins the content
 *     offset, line   where its first record starts
 *     end            where its records end, if something else follows
 *     length         its decoded size, estimated for a large archive
 *     plain          whether it can be read from any offset
 *     text           what is known of its characters: a TextQuality
 * A position holds the "file", "offset" and "line" to read next, and the "end_file" and "end_offset" to stop
 * at. */
#pragma once

#include "items/read/cursor.h"
#include "items/read/fields.h"

/* For errors: the file and the line of a record. */
#define AT_LINE "%s:%" G_GINT64_FORMAT ": "

typedef struct {
    /* Makes the format's state from the settings and from as much of the plan as there is. */
    void *(*open)(const Env *env, Error **error);
    /* While planning, for each file: moves the cursor to the first record, puts what `begin` needs in the
     * file's entry, and adds to the plan's "fields". */
    bool (*survey)(void *self, Cursor *cursor, Context *file, Error **error);
    /* Optional. Called before the records of a file are framed. */
    void (*begin)(void *self, const Context *file);
    Framer *frame;
    /* Fills the cells of a live row whose `raw` is the record's text, or rejects it. Gives false for a blank
     * row that is to be filtered. */
    bool (*cut)(void *self, const Record *record, Chunk *chunk, uint32_t row);
    void (*close)(void *self);
    /* Needed for `control`: the texts of a control record's fields by their names, or NULL if
     * it lacks some. */
    Context *(*cut_control)(void *self, const Record *record, const json_t *columns);
    /* Optional. How much of a text that starts with a record is sure to have a record end at each line end.
     */
    size_t (*by_lines)(void *self, const char *text, size_t len);
    /* Whether `cut` would filter the record as a blank row. */
    bool (*is_blank)(void *self, const Record *record);
    /* Optional. While planning, after `begin`: looks at the last bytes of a file that was read to its end. */
    bool (*survey_end)(void *self, const char *name, Window tail, Context *file, Error **error);
    /* Optional. Whether that is worth reading all of a large archive. */
    bool (*needs_end)(void *self);
    /* Optional. While planning, after `begin`: is shown each record, and the end, until it gives false. */
    bool (*survey_record)(void *self, const Record *record);
    /* Adds to the plan's "fields" those that the settings name, when there is no file to survey. */
    void (*name_fields)(void *self);
} Format;

static inline void format_begin(const Format *format, void *state, const Context *file)
{
    if (format->begin)
        format->begin(state, file);
}

/* The `is_blank` of a format in which only a record of spaces is. */
static inline bool files_is_blank(void *unused G_GNUC_UNUSED, const Record *record)
{
    return text_is_blank(record->text, record->text + record->len);
}

/* `path`, `encoding` and the like, and the spelling settings. */
extern const Setting FILE_SETTINGS[];

/* These are a ReaderType's functions, some with the format added. */
bool files_check(const Context *settings, Error **error);
unsigned files_traits(const Context *settings);
bool files_plan(const Format *format, Env *env, Error **error);
bool files_split(const Format *format, Env *env, int wanted, bool automatic, Ranges *ranges, Error **error);
void *files_open(const Format *format, Env *env, const Context *position, Schema *schema, Error **error);
bool files_read(void *reader, Chunk *chunk, Context *position, bool *done, Error **error);
void files_close(void *reader);

/* Defines NAME_reader, which reads files in a format. */
#define DEFINE_FILE_READER(name, format, help, settings, check)                                              \
    static bool name##_plan(Env *env, Error **error)                                                         \
    {                                                                                                        \
        return files_plan(&(format), env, error);                                                            \
    }                                                                                                        \
    static bool name##_split(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error)            \
    {                                                                                                        \
        return files_split(&(format), env, wanted, automatic, ranges, error);                                \
    }                                                                                                        \
    static void *name##_open(Env *env, const Context *position, Schema *schema, Error **error)               \
    {                                                                                                        \
        return files_open(&(format), env, position, schema, error);                                          \
    }                                                                                                        \
    const ReaderType name##_reader = {{#name, help, settings, check, files_traits},                          \
                                      name##_plan,                                                           \
                                      name##_split,                                                          \
                                      name##_open,                                                           \
                                      files_read,                                                            \
                                      files_close}

/* The plan's entry and name for one file, and how many there are. */
json_t *files_entry(const Env *env, size_t index);
const char *files_name(const Env *env, size_t index);
size_t files_count(const Env *env);

/* The `encoding` setting, or NULL for UTF-8. */
const char *files_encoding(const Context *settings);

/* About how many bytes a position has yet to read of the files from its own up to `last_index`. */
int64_t files_unread(const Env *env, const Context *position, size_t last_index);

/* Sets the "size" and "left" of a range of which nothing is read. */
void files_measure(const Env *env, Context *position);

/* Where a file's first record starts. */
Mark files_start(const Context *file);

Cursor *files_cursor(const Env *env, size_t index, Mark mark, Error **error);

/* Adds a record to a chunk as a row. Gives false if that is filtered as blank. */
bool files_add_row(const Format *format, void *state, size_t index, const Record *record, Chunk *chunk);

/* Moves past up to `most` bytes of records that need not be framed to be told apart. */
bool files_skip_lines(const Format *format, void *state, Cursor *cursor, int64_t most, Error **error);

/* For long passes: fails with ERROR_STOPPED once the step is told to stop. */
bool files_go_on(const Env *env, Error **error);
