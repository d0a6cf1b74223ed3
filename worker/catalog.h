/* The jobs in a folder, by name. Files that change are read again; while one is broken, its last good version
 * stays. Any thread. */
#pragma once

#include "engine/job/job.h"

typedef struct Catalog Catalog;

/* Logs each broken file once if `report` is set. Fails if there is no such folder. */
Catalog *catalog_open(const char *folder, bool report, Error **error);
void catalog_close(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_close)

/* The caller owns a reference. An unknown name is ERROR_NOT_FOUND. */
Job *catalog_find(Catalog *catalog, const char *name, Error **error);

/* A reference to each job, in the order of their names. */
GPtrArray *catalog_jobs(Catalog *catalog);

/* What is wrong with each file that cannot be loaded, as texts. */
GPtrArray *catalog_problems(Catalog *catalog);
