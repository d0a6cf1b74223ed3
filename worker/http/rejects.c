/* An execution's rejects: a page of them, or all as a file for a spreadsheet. */
#include "core/bom.h"
#include "items/write/format_csv.h"
#include "repo/history.h"
#include "worker/http/routes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_LISTED 500

static const Setting PAGE_SETTINGS[] = {
    {"offset", SETTING_NUMBER, "How many to leave out.", .fallback = "0"},
    {"limit", SETTING_NUMBER, "How many to list.", .fallback = "50"},
    {0},
};

static const char *const COLUMNS[] = {"step", "source",   "line",   "column",
                                      "kind", "sqlstate", "reason", "raw"};

static bool find_execution(const Call *call, int64_t *id, Error **error)
{
    g_autoptr(JobState) state =
        call_execution_id(call, id, error) ? decision_load(call->ledger, &(JobKey){*id}, error) : NULL;

    return state != NULL;
}

bool rejects_list(Call *call, Error **error)
{
    g_autoptr(json_t) query = call_query(call, PAGE_SETTINGS, error);
    size_t limit = (size_t)CLAMP(context_long(query, "limit", 0), 1, MOST_LISTED);
    int64_t id;

    if (!query || !find_execution(call, &id, error))
        return false;
    json_t *page = history_reject_page(call->ledger->repo, id, context_long(query, "offset", 0),
                                       (int64_t)limit + 1, error);
    bool more = json_array_remove(page, limit) == 0;

    return page && call_reply_json(call, MHD_HTTP_OK, json_pack("{so sb}", "rejects", page, "more", more));
}

typedef struct {
    FILE *file;
    CsvFormat format;
    GString *line;
} Sheet;

static void sheet_clear(Sheet *sheet)
{
    g_clear_pointer(&sheet->file, fclose);
    g_string_free(sheet->line, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

static void add_line(Sheet *sheet, const char *const *values)
{
    csv_append_texts(&sheet->format, sheet->line, values, G_N_ELEMENTS(COLUMNS));
    fputs(sheet->line->str, sheet->file);
    g_string_truncate(sheet->line, 0);
}

static void add_reject(const StoredReject *reject, void *sheet)
{
    g_autofree char *raw = reject->raw ? g_utf8_make_valid(reject->raw, (gssize)reject->raw_len) : NULL;

    add_line(sheet, (const char *[]){reject->step, reject->source, DB_LONG(reject->line), reject->column,
                                     reject->kind, reject->sqlstate, reject->reason, raw});
}

static bool spool_failed(Error **error)
{
    return error_set(error, ERROR_FAILED, "cannot write a temporary file in %s: %s", g_get_tmp_dir(),
                     g_strerror(errno));
}

/* It goes through a nameless file, so that it takes no memory and a slow client holds
 * no database connection. */
bool rejects_download(Call *call, Error **error)
{
    g_auto(Sheet) sheet = {NULL, csv_format(',', true), g_string_new(UTF8_BOM)};
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tranche-XXXXXX", NULL);
    int64_t id;

    if (!find_execution(call, &id, error))
        return false;
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    sheet.file = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!sheet.file || unlink(path) != 0)
        return spool_failed(error);
    add_line(&sheet, COLUMNS);
    if (!history_rejects(call->ledger->repo, id, NULL, add_reject, &sheet, error))
        return false;
    int copy = fflush(sheet.file) == 0 && !ferror(sheet.file) ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;

    if (copy < 0)
        return spool_failed(error);
    g_autofree char *disposition = g_strdup_printf("attachment; filename=\"rejects-%" PRId64 ".csv\"", id);

    call_reply(call, MHD_HTTP_OK, "text/csv; charset=utf-8",
               MHD_create_response_from_fd((size_t)ftell(sheet.file), copy));
    MHD_add_response_header(call->reply, "Content-Disposition", disposition);
    return true;
}
