/* Control records: a first record that describes a feed, and a last one that holds its count and sums. They
 * are checked while planning, so nothing of a feed that fails them is loaded. */
#pragma once

#include "items/read/files.h"

extern const Setting CONTROL_PREFIX_SETTINGS[];
extern const Setting CONTROL_TOTALS_SETTINGS[];

/* Defines a table with the `control` setting, given the one with the format's `columns`. */
#define DEFINE_CONTROL_SETTINGS(name, columns)                                                               \
    static const Setting name##_HEADER[] = {                                                                 \
        {.members = CONTROL_PREFIX_SETTINGS}, {.members = columns}, {0}};                                    \
    static const Setting name##_TRAILER[] = {                                                                \
        {.members = name##_HEADER}, {.members = CONTROL_TOTALS_SETTINGS}, {0}};                              \
    static const Setting name##_RECORDS[] = {                                                                \
        {"header", SETTING_OBJECT,                                                                           \
         "The first record. Its fields enter the job's context under their names.",                          \
         .members = name##_HEADER},                                                                          \
        {"trailer", SETTING_OBJECT, "The last record. A file without it is not loaded.",                     \
         .members = name##_TRAILER},                                                                         \
        {0}};                                                                                                \
    static const Setting name[] = {                                                                          \
        {"control", SETTING_OBJECT,                                                                          \
         "The control records of each file, which are checked before anything is loaded.",                   \
         .members = name##_RECORDS},                                                                         \
        {0}}

/* Moves past the header record, if the job expects one, and notes its place in the file's entry. */
bool control_pass_header(const Format *format, void *state, const Env *env, Cursor *cursor, Context *file,
                         Error **error);

/* Exports the values of that record. The format has begun the file. */
bool control_export_header(const Format *format, void *state, Env *env, size_t index, Error **error);

/* The check of one file's records against its trailer. */
typedef struct Trailer Trailer;

/* NULL if the job expects none. `take` gets each record once it is known to come before the trailer. */
Trailer *trailer_new(const Format *format, Env *env, size_t index,
                     void (*take)(void *data, const Record *record), void *data);
void trailer_free(Trailer *trailer);

/* Takes all of the file's records but comments, in order. */
void trailer_add(Trailer *trailer, const Record *record);

/* Once the file is inspected: ends its records at the trailer, and checks them against it. */
bool trailer_verify(Trailer *trailer, const Cursor *cursor, Error **error);
