/* What the csv, jsonl, json and fixed writers share. Each claim of a range writes a part of its own, and each
 * checkpoint lists the parts with how much of them counts. Publishing joins those, in order. */
#pragma once

#include "core/json.h"
#include "items/write/destination.h"
#include "tranche/item.h"

/* `path` and `marker`; and `title` and `trailer`, for formats that have lines. */
extern const Setting OUTPUT_SETTINGS[];
extern const Setting LINE_SETTINGS[];

/* The text around the rows. */
typedef struct {
    GString *head;
    const char *between; /* rows */
    const char *tail;
    const char *line_end; /* of the trailer */
} Framing;

/* For a format with LINE_SETTINGS: adds the title to the head. */
void file_frame_lines(const Context *settings, const char *line_end, Framing *framing);

typedef struct {
    /* Checks the settings against the fields, and fills in what it needs of `framing`. */
    void *(*open)(const Context *settings, const Schema *schema, Framing *framing, Error **error);
    /* Optional. Rejects a live row that the format cannot hold. It runs on the reading thread. */
    void (*check)(const void *self, Chunk *chunk, uint32_t row);
    void (*append)(const void *self, GString *out, const Chunk *chunk, uint32_t row);
    void (*close)(void *self);
} FileFormat;

/* A WriterType's members. The first two are called from functions that add the format. */
bool file_prepare(const FileFormat *format, Env *env, const Chunk *sample, WriterPlan *plan, Error **error);
void *file_open(const FileFormat *format, Env *env, const Schema *schema, const Context *state,
                Error **error);
bool file_encode(void *self, Chunk *chunk, Error **error);
bool file_flush(void *self, const Chunk *chunk, Context *state, Error **error);
void file_close(void *self);
bool file_publish(Env *env, const Context *const *states, size_t count, Error **error);
bool file_discard(Env *env, Error **error);
unsigned file_traits(const Context *settings);
bool file_check(const Context *settings, Error **error);

/* Defines NAME_writer for a FileFormat. */
#define FILE_WRITER(name, format, help, settings, check)                                                     \
    static bool name##_prepare(Env *env, const Chunk *sample, WriterPlan *plan, Error **error)               \
    {                                                                                                        \
        return file_prepare(&(format), env, sample, plan, error);                                            \
    }                                                                                                        \
    static void *name##_start(Env *env, const Schema *schema, const Context *state, Error **error)           \
    {                                                                                                        \
        return file_open(&(format), env, schema, state, error);                                              \
    }                                                                                                        \
    const WriterType name##_writer = {{#name, help, settings, check, file_traits},                           \
                                      .prepare = name##_prepare,                                             \
                                      .open = name##_start,                                                  \
                                      .encode = file_encode,                                                 \
                                      .flush = file_flush,                                                   \
                                      .close = file_close,                                                   \
                                      .publish = file_publish,                                               \
                                      .discard = file_discard}

/* Between file.c and file_publish.c: where a writer's file goes, and the keys of the plan, and of a range's
 * state. */
Destination file_destination(const Env *env);
#define PLAN_HEAD "head"
#define PLAN_BETWEEN "between"
#define PLAN_TAIL "tail"
#define PLAN_LINE_END "line_end"
#define STATE_ROWS "rows"
#define STATE_PARTS "parts" /* "NAME:BYTES NAME:BYTES ..." */
