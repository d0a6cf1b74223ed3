/* Readers, processors, writers and tasks. Items never begin, commit or retry: the engine does. After any
 * error it closes the step's items and, if it goes on, opens them again at the last checkpoint.
 *
 * Once an execution, on one worker, a chunk step is planned:
 *     writer.describe, reader.plan, (a sample chunk is read and processed), writer.prepare, reader.split
 * Then each range runs, on any worker, with two threads:
 *     reader.read, processor.apply, writer.encode   ->   writer.write, writer.flush, commit
 * When all ranges are complete, writer.publish runs in the transaction that completes the step. */
#pragma once

#include "tranche/chunk.h"
#include "tranche/context.h"

typedef enum {
    SETTING_TEXT,    /* ${name} is filled in */
    SETTING_LITERAL, /* text taken as it stands: SQL, patterns */
    SETTING_PATH,    /* ${name} is filled in, and the path is made absolute */
    SETTING_NUMBER,  /* a whole number from 0, or text that becomes one when filled in */
    SETTING_BOOL,
    SETTING_TEXTS,   /* a list of SETTING_TEXT; one text stands for a list of one */
    SETTING_OBJECT,  /* an object of `members` */
    SETTING_OBJECTS, /* a list of such objects */
    SETTING_NAMED,   /* an object that holds such an object under each of the user's names */
    SETTING_WRITER,  /* a writer's settings */
    SETTING_ANY,     /* any JSON, checked by the item; ${name} is filled in wherever there is text */
    SETTING_NAME, /* a literal that stands for a secret, such as a connection string, and must not be one */
} SettingKind;

/* One row of the table that drives validation, help and the reference. A table ends with {0}. */
typedef struct Setting {
    const char *name;
    SettingKind kind;
    const char *help;
    bool required;
    const char *fallback;          /* the default, as JSON */
    const char *choices;           /* the allowed texts, as "a|b|c" */
    const struct Setting *members; /* with no `name`: the row stands for all rows of this table */
} Setting;

enum {
    TRAIT_TRANSACTION = 1 << 0, /* writer, task: works in the engine's transaction on its `connection` */
    TRAIT_OVERWRITES = 1 << 1,  /* writer: a later load supersedes an earlier one instead of adding to it */
    TRAIT_PINNED = 1 << 2,  /* reader: its plan changes whenever the input does; rows have raw and offset */
    TRAIT_ONCE = 1 << 3,    /* task: not run again unasked after its worker was lost */
    TRAIT_EXPORTS = 1 << 4, /* reader, task: may call env_export */
    TRAIT_KEYED = 1 << 5,   /* writer: a record that it is given again adds no second row */
};

typedef struct {
    const char *name; /* the "type" in a job file */
    const char *help;
    const Setting *settings;
    /* Optional: what the table cannot say. Called when the job is loaded, with ${name} not yet filled in. */
    bool (*check)(const Context *settings, Error **error);
    /* Optional. Its answer must not depend on ${name}. */
    unsigned (*traits)(const Context *settings);
} ItemType;

typedef struct Host Host;

/* All that an item knows of the world. It outlives whatever the item opens with it. */
typedef struct {
    const Context *settings; /* valid, with defaults, and filled in */
    Context *plan;           /* this item's notes, which may nest: written while planning, then read-only */
    const Context *values;   /* the job's parameters and context, all as text */
    const Schema *wanted;    /* while planning, the writer's columns if it has any; processors may differ */
    int64_t instance_id, execution_id;
    const char *load_id; /* 32 hex digits, the same for all ranges and restarts of this run of the step */
    int part;            /* the range's index */
    int64_t epoch;       /* unique to this claim, and greater than that of every earlier one */
    bool skipping;       /* the step may skip bad rows */
    Host *host;
} Env;

/* Whether to give up as soon as possible, with ERROR_STOPPED. For work that can take long. Any thread. */
bool env_stopping(const Env *env);
/* While planning: tells the user about something that was worked out. It is logged and kept for `status`. */
void env_note(const Env *env, const char *format, ...) TRANCHE_PRINTF(2, 3);
/* While planning or in a task: puts a value in the job's context, for later steps. */
void env_export(const Env *env, const char *key, const char *value);
/* The name of a Row.source: what the reader listed under "sources" in its plan, else its type. */
const char *env_source_name(const Env *env, uint32_t source);

typedef struct Ranges Ranges;
/* Adds an empty position for the reader to fill. `ranges` owns it. */
Context *ranges_add(Ranges *ranges);

/* A position is a flat context that says what is left to read of a range. The empty position is the whole
 * input; `split` makes narrower ones, and `read` moves one forward. To have progress shown, keep in it the
 * range's "size" and how much of that is "left", in any unit. */
typedef struct {
    ItemType item;
    /* Optional. Looks at the input and fills env->plan. "sources" (a list of names) and "header" (the text
     * that must precede rejected records for them to load again) are read by the engine. */
    bool (*plan)(Env *env, Error **error);
    /* Optional. Adds about `wanted` ranges in input order; adding none leaves the input whole. With
     * `automatic`, nobody asked for that number, and it adds only as many as are worth their cost. */
    bool (*split)(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error);
    void *(*open)(Env *env, const Context *position, Schema *schema, Error **error);
    /* Adds rows until the chunk is full or the range is `done`, and moves `position` past them. */
    bool (*read)(void *self, Chunk *chunk, Context *position, bool *done, Error **error);
    void (*close)(void *self);
} ReaderType;

typedef struct {
    ItemType item;
    void *(*open)(Env *env, Schema *schema, Error **error);
    bool (*apply)(void *self, Chunk *chunk, Error **error);
    void (*close)(void *self);
} ProcessorType;

/* What a writer tells the planner. */
typedef struct {
    bool publishes;       /* it needs `publish` and `discard`; `staged` implies this */
    bool staged;          /* nothing shows before `publish` */
    const char *in_order; /* why "auto" must not split this load (a static string), or NULL */
    bool uneven;          /* ranges of one size may take unlike times, so "auto" makes more of them */
} WriterPlan;

typedef struct {
    uint32_t from, to; /* `to` is excluded */
} Span;

typedef enum {
    WRITE_OK,
    WRITE_REFUSED, /* because of some row; the engine rolls back and narrows it down */
    WRITE_FAILED,
} Outcome;

typedef struct {
    int64_t row; /* the likely row's index in the chunk, or -1 */
    char sqlstate[6];
    char column[64]; /* or empty */
    char reason[1024];
} Refusal;

typedef struct {
    ItemType item;
    /* Optional. Adds the columns that the target can take, in its order. */
    bool (*describe)(Env *env, Schema *columns, Error **error);
    /* Optional. Checks the target against the first records, fills env->plan and makes what the ranges share.
     * On a restart it runs again and finds its earlier plan. It may be repeated after a crash. */
    bool (*prepare)(Env *env, const Chunk *sample, WriterPlan *plan, Error **error);
    /* `state` is what `flush` left at the last checkpoint. Not in a transaction. */
    void *(*open)(Env *env, const Schema *schema, const Context *state, Error **error);
    /* Optional. Converts live rows into the buffers of chunk->lane, and may reject some. It runs on the
     * reading thread, while another lane is written. */
    bool (*encode)(void *self, Chunk *chunk, Error **error);
    /* Optional. Sends those of `rows` that are still live, inside the engine's transaction. It may be called
     * for the same rows again after a rollback. */
    Outcome (*write)(void *self, const Chunk *chunk, Span rows, Refusal *refusal, Error **error);
    /* Optional. Once a chunk, when every fate is settled: does what no transaction covers, makes it durable
     * unless the chunk is open-ended, and describes it in the flat `state`. */
    bool (*flush)(void *self, const Chunk *chunk, Context *state, Error **error);
    void (*close)(void *self);
    /* Needed if it publishes. `states` holds each range's last state, in order. It may be repeated
     * after a crash. */
    bool (*publish)(Env *env, const Context *const *states, size_t count, Error **error);
    /* Likewise. Removes what was staged, after publishing or instead of it. Not in a transaction. */
    bool (*discard)(Env *env, Error **error);
} WriterType;

typedef struct {
    char exit_code[128]; /* empty: COMPLETED, or FAILED after an error */
    int64_t written;
} TaskResult;

typedef struct {
    ItemType item;
    bool (*run)(Env *env, TaskResult *result, Error **error);
} TaskType;
