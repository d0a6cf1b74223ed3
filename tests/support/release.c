#include "tests/support/release.h"

#include "items/source/stamp.h"

#define DUMPED_FOLDER "/tmp/tranche-dump"

/* Paths, digests and stamps: all that depends on where the files are. */
#define MOVABLE DUMPED_FOLDER "|\\b[0-9a-f]{32}\\b|\\d+(:\\d+\\.\\d{9}){2}:\\d+"

static void add_move(GHashTable *moves, char *from, char *to)
{
    cr_assert(from && to);
    g_hash_table_insert(moves, from, to);
}

static gboolean append_moved(const GMatchInfo *match, GString *result, void *moves)
{
    g_autofree char *found = g_match_info_fetch(match, 0);
    const char *replacement = g_hash_table_lookup(moves, found);

    g_string_append(result, replacement ? replacement : found);
    return FALSE;
}

static const char *moved(GHashTable *moves, const char *text)
{
    g_autoptr(GRegex) movable = g_regex_new(MOVABLE, G_REGEX_RAW, 0, NULL);

    return kept(g_regex_replace_eval(movable, text, -1, 0, 0, append_moved, moves, NULL), g_free);
}

static char **split(const char *text, const char *separator)
{
    return kept(g_strsplit(text, separator, -1), (GDestroyNotify)g_strfreev);
}

/* The rows of a table, as COPY writes them. */
static char **dumped_rows(const char *dump, const char *table)
{
    const char *first = strchr(strstr(dump, text_of("COPY %s ", table)), '\n') + 1;

    return split(text_of("%.*s", (int)(strstr(first, "\n\\.\n") - first), first), "\n");
}

static void move_keys(GHashTable *moves, const char *dump)
{
    for (char **text = dumped_rows(dump, "dump.key"); *text; text++)
        add_move(moves, g_compute_checksum_for_string(G_CHECKSUM_MD5, *text, -1),
                 g_compute_checksum_for_string(G_CHECKSUM_MD5, moved(moves, *text), -1));
}

/* A pattern's stamp is a digest of its files' names and stamps. Each is FOLDER/?.csv, up to c.csv. */
static void keep_pattern_stamp(GHashTable *moves, GPtrArray *members, char **file)
{
    BlobInfo *member = kept(g_new0(BlobInfo, 1), g_free);

    *member = (BlobInfo){(char *)text_of(DUMPED_FOLDER "/%s", file[0]), file[2]};
    g_ptr_array_add(members, member);
    if (!g_str_has_suffix(file[0], "/c.csv"))
        return;
    const char *pattern = text_of("%s/*.csv", (char *)kept(g_path_get_dirname(member->name), g_free));

    add_move(moves, source_stamp_of(pattern, members), source_stamp(moved(moves, pattern), NULL));
    g_ptr_array_set_size(members, 0);
}

static void write_files(GHashTable *moves, const char *dump, Stamps stamps)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();

    for (char **row = dumped_rows(dump, "dump.file"); *row; row++) {
        char **file = split(*row, "\t");
        size_t size = 0;
        /* COPY has doubled its backslash. */
        void *content = kept(PQunescapeBytea((unsigned char *)file[1] + 1, &size), PQfreemem);
        const char *path = given_bytes(moved(moves, file[0]), content, size);

        if (stamps == STAMPS_CHANGED)
            continue;
        add_move(moves, g_strdup(file[2]), source_stamp(path, NULL));
        if (g_str_has_prefix(path, "pattern_"))
            keep_pattern_stamp(moves, members, file);
    }
}

static const char *read_dump(int version, const char *suffix)
{
    const char *path = source_path(text_of("tests/repo/upgrade/version%d%s.sql.gz", version, suffix));

    return assert_exit(0, program_wait(start("gzip", "-dc", path)))->out;
}

static void restore(const char *database, const char *dump)
{
    assert_exit(0, program_wait(start("psql", "-Xq1", "-vON_ERROR_STOP=1", "-d", database, "-f",
                                      given_file(".dump.sql", dump))));
}

void given_release(int version, Stamps stamps)
{
    g_autoptr(GHashTable) moves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *dump = read_dump(version, "");

    add_move(moves, g_strdup(DUMPED_FOLDER), g_get_current_dir());
    move_keys(moves, dump);
    write_files(moves, dump, stamps);
    restore(g_getenv("TRANCHE_DB"), moved(moves, dump));
    g_setenv("TRANCHE_DB_OTHER", given_database("_other"), TRUE);
    restore(g_getenv("TRANCHE_DB_OTHER"), moved(moves, read_dump(version, "-other")));
}

const char *const *released_loads(const char *condition)
{
    const char *names = sql(text_of("SELECT name FROM dump.load WHERE %s ORDER BY name", condition));

    cr_assert_str_not_empty(names, "no load has %s", condition);
    return (const char *const *)split(names, "\n");
}

const char *released_execution(const char *name)
{
    return sql(text_of("SELECT execution FROM dump.load WHERE name = '%s'", name));
}

Program *released_launch(const char *name, const char *const *further)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add(builder, TRANCHE_BINARY);
    g_strv_builder_addv(
        builder,
        (const char **)split(sql(text_of("SELECT command FROM dump.load WHERE name = '%s'", name)), " "));
    g_strv_builder_addv(builder, (const char **)further);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    return program_wait(program_start((const char *const *)argv));
}

const char *given_range(const char *path, int first, int last)
{
    g_autoptr(GString) text = g_string_new("id,name\n");

    for (int id = first; id <= last; id++)
        g_string_append_printf(text, "%d,row %d\n", id, id);
    return given_file(path, text->str);
}

void assert_loaded(const char *table, int last)
{
    /* A table with a key began with the rows 0 and 1. */
    int old = g_str_has_prefix(table, "ignore") ? 2 : g_str_has_prefix(table, "upsert");
    const char *rows = "SELECT string_agg(id || '=' || name, ',' ORDER BY id) FROM ";
    const char *found = sql(text_of("%s%s", rows, table));
    const char *expected =
        sql(text_of("%s(SELECT id, CASE WHEN id < %d THEN 'old' ELSE 'row ' || id END AS name "
                    "FROM generate_series(%d, %d) AS id) AS clean",
                    rows, old, old == 0, last));

    cr_assert_str_eq(found, expected, "%s holds %s", table, found);
}
