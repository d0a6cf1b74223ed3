/* Converts a chunk's cells into the values that the server is sent. One thread at a time. */
#pragma once

#include "items/write/table/slots.h"

/* A chunk's rows, laid out as in binary COPY: a count, then each value after its length, -1 for NULL. In the
 * text form each value is followed by a NUL. Rows that were not live take no room. */
typedef struct {
    char *bytes;
    size_t capacity;
    size_t *starts; /* of each row, and of what would come next */
    uint32_t allocated;
    int width;
    bool binary;
} Tuples;

void tuples_clear(Tuples *tuples);

static inline const char *tuples_row(const Tuples *tuples, uint32_t row)
{
    return tuples->bytes + tuples->starts[row] + sizeof(int16_t);
}

/* Gives the value at *at, NULL for SQL's NULL, and moves *at to the next. */
static inline const char *tuples_next(const Tuples *tuples, const char **at, int32_t *len)
{
    const char *value = *at + sizeof(int32_t);

    *len = get_int32(*at);
    *at = *len < 0 ? value : value + *len + !tuples->binary;
    return *len < 0 ? NULL : value;
}

typedef struct Encoder Encoder;

/* `db` tells the time zone of timestamps that name none. `slots` and `env` must outlive the encoder. */
Encoder *encoder_new(const Env *env, const json_t *slots, const Schema *schema, Db *db, Error **error);
void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)

/* For a writer's `prepare`: settles the conventions, checks that an encoder can be made, and keeps the slots
 * in env->plan, under "slots". */
bool encoder_plan(Env *env, json_t *slots, const Chunk *sample, Error **error);

/* From now on, gives only the text form. */
void encoder_use_text(Encoder *encoder);

/* Encodes the live rows: in binary if it is sure of every value. Rejects rows with an invalid value, and
 * fails on a value that could be read two ways. */
bool encoder_run(Encoder *encoder, Chunk *chunk, Tuples *tuples, Error **error);
