#include "tests/support/sandbox.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    void *memory;
    GDestroyNotify release;
} Kept;

static GArray *kept_memory;
static const char *folder;
static const char *server;
static GPtrArray *databases;
static Db *connection;

void *kept(void *memory, GDestroyNotify release)
{
    Kept entry = {memory, release};

    if (!kept_memory)
        kept_memory = g_array_new(FALSE, FALSE, sizeof(Kept));
    g_array_append_val(kept_memory, entry);
    return memory;
}

const char *text_of(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return kept(text, g_free);
}

void folder_up(void)
{
    folder = kept(g_dir_make_tmp("tranche-test-XXXXXX", NULL), g_free);
    cr_assert(folder && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

void folder_down(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    for (guint i = kept_memory->len; i-- > 0;) {
        Kept entry = g_array_index(kept_memory, Kept, i);

        entry.release(entry.memory);
    }
    g_clear_pointer(&kept_memory, g_array_unref);
}

static void on_server(const char *statement)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(Db) db = db_open(server, &error);

    cr_assert(db && db_exec(db, statement, &error), "%s: %s", statement, error ? error->message : "");
}

const char *given_database(const char *suffix)
{
    const char *name = text_of("test_%d_%08x%s", getpid(), g_random_int(), suffix);

    on_server(text_of("CREATE DATABASE %s", name));
    g_ptr_array_add(databases, (void *)name);
    if (strstr(server, "://"))
        return text_of("%s%cdbname=%s", server, strchr(server, '?') ? '&' : '?', name);
    return text_of("%s dbname=%s", server, name);
}

void database_up(void)
{
    cr_assert(g_getenv("TRANCHE_DB"), "TRANCHE_DB is not set; run scripts/test");
    folder_up();
    server = text_of("%s", g_getenv("TRANCHE_DB"));
    databases = g_ptr_array_new();
    g_setenv("TRANCHE_DB", given_database(""), TRUE);
}

void database_down(void)
{
    g_clear_pointer(&connection, db_close);
    for (guint i = 0; i < databases->len; i++)
        on_server(text_of("DROP DATABASE %s WITH (FORCE)", (const char *)databases->pdata[i]));
    g_clear_pointer(&databases, g_ptr_array_unref);
    folder_down();
}

const char *given_bytes(const char *name, const void *content, size_t len)
{
    g_autofree char *parent = g_path_get_dirname(name);

    cr_assert(g_mkdir_with_parents(parent, 0755) == 0);
    cr_assert(
        g_file_set_contents_full(name, content, (gssize)len, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
    return name;
}

const char *given_file(const char *name, const char *content)
{
    return given_bytes(name, content, strlen(content));
}

const char *file_text(const char *path)
{
    char *content = NULL;

    cr_assert(g_file_get_contents(path, &content, NULL, NULL), "cannot read %s", path);
    return kept(content, g_free);
}

json_t *json_of(const char *text)
{
    g_autofree char *real = g_strdelimit(g_strdelimit(g_strdup(text), "'", '"'), "`", '\'');
    g_autoptr(Error) error = NULL;
    json_t *value = json_parse(real, strlen(real), &error);

    cr_assert(value, "%s: %s", real, error ? error->message : "");
    return kept(value, json_release);
}

const char *source_path(const char *relative)
{
    return text_of("%s/%s", TRANCHE_SOURCE_DIR, relative);
}

const char *sample_path(const char *relative)
{
    const char *samples = g_getenv("TRANCHE_SAMPLES");

    if (!samples)
        cr_skip_test("TRANCHE_SAMPLES is not set");
    return text_of("%s/%s", samples, relative);
}

int test_setting(const char *variable, int fallback)
{
    return g_getenv(variable) ? (int)g_ascii_strtoll(g_getenv(variable), NULL, 10) : fallback;
}

Db *test_db(void)
{
    g_autoptr(Error) error = NULL;

    if (connection && PQstatus(db_conn(connection)) != CONNECTION_OK)
        g_clear_pointer(&connection, db_close);
    if (!connection)
        connection = db_open(g_getenv("TRANCHE_DB"), &error);
    cr_assert(connection, "%s", error ? error->message : "");
    return connection;
}

const char *sql(const char *statements)
{
    g_autoptr(Error) error = NULL;
    Db *db = test_db();
    g_autoptr(PGresult) result = PQexec(db_conn(db), statements);
    bool succeeded = db_check(db, result, &error);

    cr_assert(succeeded, "%s: %s", statements, error ? error->message : "");
    GString *rows = g_string_new(NULL);

    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            const char *value = db_text(result, row, column);

            if (column > 0 || row > 0)
                g_string_append_c(rows, column > 0 ? '|' : '\n');
            g_string_append(rows, value ? value : "NULL");
        }
    }
    return kept(g_string_free(rows, FALSE), g_free);
}

void assert_contains_at(const char *file, int line, const char *text, const char *part)
{
    cr_assert(text && strstr(text, part), "%s:%d: \"%s\" is not in: %s", file, line, part,
              text ? text : "NULL");
}
