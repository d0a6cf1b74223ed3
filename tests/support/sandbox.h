/* Each test is a process of its own. These give it a folder and a database of its own too. */
#pragma once

#include "core/json.h"
#include "repo/db.h"

#include <criterion/criterion.h>

/* Makes a scratch folder and enters it. */
void folder_up(void);
void folder_down(void);

/* folder_up, and a new database on the server in TRANCHE_DB. That variable then names the new one. */
void database_up(void);
void database_down(void);

/* The libpq string of a further database, dropped with the test's own. */
const char *given_database(const char *suffix);

/* Memory that the test keeps until it ends. */
void *kept(void *memory, GDestroyNotify release);
const char *text_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Writes a file in the scratch folder, with its folders, and returns `name`. */
const char *given_file(const char *name, const char *content);
const char *given_bytes(const char *name, const void *content, size_t len);
const char *file_text(const char *path);

/* JSON written with ' for ", and ` for '. */
json_t *json_of(const char *text);

/* A path in the repository, and one among the public samples; without TRANCHE_SAMPLES the test is skipped. */
const char *source_path(const char *relative);
const char *sample_path(const char *relative);

/* The number in an environment variable, by which a script makes a test run longer. */
int test_setting(const char *variable, int fallback);

/* The test's own connection, opened again if it was lost. */
Db *test_db(void);

/* Runs statements and returns the last one's rows as "a|b\nc|d", with NULL for NULL. */
const char *sql(const char *statements);

#define assert_query(query, expected) cr_assert_str_eq(sql(query), expected)
#define assert_contains(text, part) assert_contains_at(__FILE__, __LINE__, text, part)
void assert_contains_at(const char *file, int line, const char *text, const char *part);

/* Waits for a condition, and fails the test if it stays false for a minute. */
#define await(condition)                                                                                     \
    for (int64_t await_start = g_get_monotonic_time(); !(condition); g_usleep(10000))                        \
    cr_assert(g_get_monotonic_time() - await_start < 60 * G_TIME_SPAN_SECOND, "never true: %s", #condition)
#define await_query(query, expected) await(strcmp(sql(query), expected) == 0)
