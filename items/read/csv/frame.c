#include "items/read/csv/frame.h"

#define INNER_LINES 4

static const char UNCLOSED[] =
    "a quote is never closed; close it, or set \"quote\" to \"\" if quotes are ordinary text";
static const char UNCLOSED_IN_LIMIT[] =
    "a quote is not closed within the limit of " G_STRINGIFY(RECORD_LIMIT_MB) " MB a record";
static const char TEXT_AFTER_QUOTE[] =
    "text follows a closing quote; double the quotes inside a quoted field, or set \"escape\" or \"quote\"";

/* The byte that a setting names: 0 if it is empty or absent, -1 if it is anything but one byte. */
static int byte_setting(const Context *settings, const char *key)
{
    const char *text = context_string(settings, key);

    if (!text || !*text)
        return 0;
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    return text[1] || *text == '\n' || *text == '\r' ? -1 : *text;
}

Dialect dialect_of(const Context *settings)
{
    int quote = byte_setting(settings, "quote");
    int escape = byte_setting(settings, "escape");
    const char *comment = context_string(settings, "comment");

    quote = quote ? quote : '\n';
    return (Dialect){(char)byte_setting(settings, "delimiter"), (char)quote, (char)(escape ? escape : quote),
                     context_bool(settings, "trim"), comment && *comment ? comment : NULL};
}

bool dialect_check(const Context *settings, Error **error)
{
    static const char *const keys[] = {"delimiter", "quote", "escape"};
    Dialect dialect = dialect_of(settings);

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (byte_setting(settings, keys[i]) < 0 && !strstr(context_string(settings, keys[i]), "${"))
            return error_set(error, ERROR_USAGE, "\"%s\" must be one ASCII character, other than a line end",
                             keys[i]);
    }
    if (strchr(",;|\t ", dialect.quote) || strchr(",;|\t ", dialect.escape))
        return error_set(error, ERROR_USAGE,
                         "\"quote\" and \"escape\" must not be a space or a usual delimiter");
    return (dialect.delimiter != dialect.quote && dialect.delimiter != dialect.escape) ||
           error_set(error, ERROR_USAGE, "\"delimiter\" must differ from \"quote\" and \"escape\"");
}

static bool starts_field(const Dialect *dialect, const char *record, const char *at)
{
    while (at > record && dialect_trims(dialect, at[-1]))
        at--;
    return at == record || at[-1] == dialect->delimiter;
}

/* Finds the quote that closes a field, or the window's end, and notes the last line end on the way.
 *
 * Each line of `a","b` leaves a quote open, whether it starts inside quotes or not. Jumping to `open_until`
 * keeps a file of such lines from being scanned to its end once for each. */
static const char *closing_quote(const CsvFramer *self, const Window *window, const char *at,
                                 const char **line_end)
{
    char quote = self->dialect.quote;
    char escape = self->dialect.escape;

    for (;;) {
        const char *mark = scan_line_or(at, window->end, quote, escape);

        if (mark == window->end)
            return mark;
        bool more = mark + 1 < window->end;

        if (*mark == '\n' || *mark == '\r') {
            int64_t known = MIN(self->open_until - window->offset, window->end - 1 - window->at);

            *line_end = known > mark - window->at ? window->at + known : mark;
            at = *line_end + 1;
        } else if (more && (mark[1] == quote || (*mark == escape && mark[1] == escape))) {
            at = mark + 2;
        } else if (*mark == quote) {
            return mark;
        } else {
            at = mark + 1;
        }
    }
}

/* Makes the record its first line alone. */
static bool frame_broken(CsvFramer *self, const Window *window, const char *line_end, const char *fault,
                         Record *record)
{
    if (line_end)
        self->open_until = MAX(self->open_until, window->offset + (line_end - window->at));
    record->kind = RECORD_BAD;
    record->fault = fault;
    return frame_line(NULL, window, record);
}

static bool has_right_fields(const CsvFramer *self, const char *start, const char *end)
{
    const CsvFramer fresh = {self->dialect};
    const Window text = {start, end};
    const char *line_end;
    size_t count = 1;

    for (const char *at = start; count <= self->most; at++) {
        at = scan_line_or(at, end, self->dialect.quote, self->dialect.delimiter);
        if (at == end)
            break;
        if (*at == self->dialect.quote && starts_field(&self->dialect, start, at))
            at = closing_quote(&fresh, &text, at + 1, &line_end);
        else
            count += *at == self->dialect.delimiter;
    }
    return count >= self->least && count <= self->most;
}

/* A stray quote many lines on can seem to close one that was left open. The signs of that are a record with
 * the wrong number of fields, and a whole line inside it that has the right number. */
static bool swallows_records(const CsvFramer *self, const char *start, const char *end)
{
    const char *at = scan_line_end(start, end);

    for (int looked = 0; self->least > 1 && looked < INNER_LINES; looked++) {
        const char *line = at + 1 + (at[0] == '\r' && at[1] == '\n');

        at = scan_line_end(line, end);
        if (at == end)
            return false;
        if (has_right_fields(self, line, at))
            return !has_right_fields(self, start, end);
    }
    return false;
}

/* Goes on from the first quote character of a record. */
G_GNUC_NO_INLINE static bool frame_quotes(CsvFramer *self, const Window *window, const char *at,
                                          Record *record)
{
    const Dialect *dialect = &self->dialect;
    const char *end = window->end;
    const char *line_end = NULL;

    for (; at < end && *at != '\n' && *at != '\r';
         at = scan_line_or(at, end, dialect->quote, dialect->quote)) {
        if (!starts_field(dialect, window->at, at++))
            continue;
        record->quoted = true;
        at = closing_quote(self, window, at, &line_end);
        if (at == end)
            return window->after != WINDOW_MORE &&
                   frame_broken(self, window, line_end,
                                window->after == WINDOW_LAST ? UNCLOSED : UNCLOSED_IN_LIMIT, record);
        do
            at++;
        while (at < end && dialect_trims(dialect, *at));
        if (at < end && *at != dialect->delimiter && *at != '\n' && *at != '\r')
            return frame_broken(self, window, line_end, line_end ? UNCLOSED : TEXT_AFTER_QUOTE, record);
    }
    if (line_end && (at < end || window->after == WINDOW_LAST) && swallows_records(self, window->at, at))
        return frame_broken(self, window, line_end, UNCLOSED, record);
    if (!frame_until(window, at, record))
        return false;
    if (line_end)
        record->lines += text_count_lines(window->at, at);
    return true;
}

bool csv_frame(void *framer, const Window *window, Record *record)
{
    CsvFramer *self = framer;
    const Dialect *dialect = &self->dialect;

    if (dialect->comment &&
        text_starts_with(window->at, (size_t)(window->end - window->at), dialect->comment)) {
        record->kind = RECORD_COMMENT;
        return frame_line(NULL, window, record);
    }
    const char *at = scan_line_or(window->at, window->end, dialect->quote, dialect->quote);

    if (at < window->end && *at != '\n' && *at != '\r')
        return frame_quotes(self, window, at, record);
    return frame_until(window, at, record);
}

/* Takes quotes in pairs. That agrees with the framer for as long as each pair starts a field or follows
 * another, as doubled quotes do, and holds neither a line end nor an escape. */
size_t csv_by_lines(void *framer, const char *text, size_t len)
{
    const Dialect dialect = ((const CsvFramer *)framer)->dialect;
    const char *at = dialect.quote == '\n' ? NULL : memchr(text, dialect.quote, len);
    uint32_t open = 0; /* all bits, or none */

    if (!at)
        return len;
    uint32_t may_open = at == text || at[-1] == dialect.delimiter || at[-1] == '\n' || at[-1] == '\r';

    for (; at < text + len; at += SCAN_WIDTH) {
        uint32_t quotes = scan_mask(at, dialect.quote, dialect.quote, dialect.quote, dialect.quote);
        uint32_t ends = scan_mask(at, '\n', '\r', '\r', '\r');
        uint32_t edges =
            quotes | ends |
            scan_mask(at, dialect.delimiter, dialect.delimiter, dialect.delimiter, dialect.delimiter);
        uint32_t inside = quotes;

        if (dialect.escape != dialect.quote)
            ends |= scan_mask(at, dialect.escape, dialect.escape, dialect.escape, dialect.escape);
        for (int shift = 1; shift < SCAN_WIDTH; shift *= 2)
            inside ^= inside << shift;
        inside ^= open;
        uint32_t doubts = inside & (ends | (quotes & ~(edges << 1 | may_open)));

        if (doubts)
            return (size_t)(scan_first(at, doubts, text + len) - text);
        open = 0 - (inside >> (SCAN_WIDTH - 1));
        may_open = edges >> (SCAN_WIDTH - 1);
    }
    return len;
}
