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

/* Once the fields are settled: exports the header's values, ends the file's records at the trailer and checks
 * them against it. */
bool control_verify(const Format *format, Env *env, size_t index, Error **error);
