/* The `csv` writer. */
#include "core/bom.h"
#include "items/write/file.h"
#include "items/write/format_csv.h"

static const Setting SETTINGS[] = {
    {.members = OUTPUT_SETTINGS},
    {"dialect", SETTING_LITERAL,
     "`faithful` writes what PostgreSQL's COPY would load back unchanged. `spreadsheet` is for people: it "
     "adds a byte-order mark, ends lines with CRLF, and puts an apostrophe before text that would run as a "
     "formula.",
     .fallback = "\"faithful\"", .choices = "faithful|spreadsheet"},
    {"delimiter", SETTING_TEXT,
     "The character between fields, or `tab`. Without it, a tab for a `.tsv` file and a comma for others."},
    {"header", SETTING_BOOL, "Whether a line of names precedes the rows.", .fallback = "true"},
    {"null", SETTING_LITERAL, "What to write for NULL. A value that reads the same is quoted.",
     .fallback = "\"\""},
    {"quote_all", SETTING_BOOL, "Whether to quote every value that is not NULL.", .fallback = "false"},
    {"crlf", SETTING_BOOL, "Whether lines end with CRLF instead of LF.", .fallback = "false"},
    {.members = LINE_SETTINGS},
    {0},
};

static bool find_delimiter(const Context *settings, char *delimiter, Error **error)
{
    const char *given = context_string(settings, "delimiter");

    if (!given)
        given =
            g_regex_match_simple("\\.tsv(\\.\\w+)?$", context_string(settings, "path"), G_REGEX_CASELESS, 0)
                ? "tab"
                : ",";
    *delimiter = (char)(strcmp(given, "tab") == 0 ? '\t' : *given);
    return ((strlen(given) == 1 || strcmp(given, "tab") == 0) && !strchr("\"\r\n", *delimiter)) ||
           error_set(error, ERROR_USAGE, "\"delimiter\" must be \"tab\" or one ASCII character, not a quote");
}

static void *csv_open(const Context *settings, const Schema *schema, Framing *framing, Error **error)
{
    char delimiter;

    if (!find_delimiter(settings, &delimiter, error))
        return NULL;
    CsvFormat format = csv_format(delimiter, strcmp(context_string(settings, "dialect"), "spreadsheet") == 0);

    format.null = context_string(settings, "null");
    format.quote_all = context_bool(settings, "quote_all");
    if (context_bool(settings, "crlf"))
        format.line_end = "\r\n";
    if (strchr(format.null, delimiter) || strpbrk(format.null, "\"\r\n")) {
        error_raise(error, ERROR_USAGE, "\"null\" cannot hold the delimiter, a quote or a line end");
        return NULL;
    }
    if (format.spreadsheet)
        g_string_append(framing->head, UTF8_BOM);
    file_frame_lines(settings, format.line_end, framing);
    if (context_bool(settings, "header"))
        csv_append_header(&format, framing->head, schema);
    return g_memdup2(&format, sizeof format);
}

static void csv_append(const void *self, GString *out, const Chunk *chunk, uint32_t row)
{
    csv_append_row(self, out, chunk, row);
}

static const FileFormat CSV = {csv_open, NULL, csv_append, g_free};

FILE_WRITER(csv, CSV, "Writes a CSV file, in UTF-8.", SETTINGS, file_check);
