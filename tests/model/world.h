/* One sequence of actions: a job, its table and its sender's files, with the model beside them. */
#pragma once

#include "tests/model/history.h"
#include "tests/support/program.h"

typedef enum {
    WAY_RUN,     /* `tranche run` of one file */
    WAY_PATTERN, /* `tranche run` of all the sender's files */
    WAY_INBOX,   /* a worker with a directory trigger */
} Way;

typedef struct {
    const char *name;
    const Content *content;
} SentFile;

typedef struct {
    const Content *latest;
    bool keeps_name, keeps_content, renamed;
} Delivery;

typedef struct {
    GRand *chance;
    const char *name; /* of the job, and of its folder */
    Way way;
    bool unlogged, atomic;
    int partitions, chunk;
    int step_number, table_number; /* they are part of the names */

    History history;
    Delivery deliveries[MAX_DELIVERIES];
    int delivery_count, name_count;
    GArray *files; /* of SentFile; the last is the one that the sender has touched last */
    Program *worker;

    GString *trace;
    const char *failure; /* it ends the sequence */
    GTree *figures;      /* borrowed: how often each thing has happened, by its name */
} World;

/* The seed decides everything but the races of partitions. Seven in a row have every mode and way. */
World *world_open(guint32 seed, GTree *figures);
void world_close(World *world);

int draw(World *world, int least, int most);
bool draw_percent(World *world, int percent);

void world_trace(World *world, const char *format, ...) G_GNUC_PRINTF(2, 3);
void world_count(World *world, const char *figure);

/* Returns false. */
bool world_fail(World *world, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* TRANCHE_TEST_BINARY, or else the program that was built with the tests. */
const char *world_binary(void);
const char *world_table(const World *world);
const char *world_job(const World *world);
bool world_stages(const World *world);

void world_create_table(World *world);
void world_write_job(World *world);

/* Fails the sequence if the table has a record twice. */
bool world_read_table(World *world, Rows *rows);

/* Each does nothing if the worker is already so. */
void world_start_worker(World *world);
void world_end_worker(World *world, int signal);

/* Stops PostgreSQL without a checkpoint, and starts it again. */
void world_crash(World *world);
