/* Writes seeded CSV on stdout:
 *
 *     generate [-n ROWS] [-s SEED] [-p PART -P PARTS] [-u ONE_IN] [-d ONE_IN] [-x] NAME:KIND...
 *
 * A row depends only on the seed and its number, so the parts add up to the whole. -u and -d add unparsable
 * rows and repeats of an earlier key to the good ones, which stay the same; -x leaves the good ones out. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MAX_COLUMNS 1600

typedef struct {
    uint64_t key;
    uint64_t state;
} Row;

/* SplitMix64. */
static uint64_t draw(Row *row)
{
    uint64_t z = row->state += 0x9E3779B97F4A7C15;

    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

static int below(Row *row, int limit)
{
    return (int)(draw(row) % limit);
}

static void put_text(const char *text)
{
    while (*text)
        putchar_unlocked(*text++);
}

/* At least `width` digits. With printf, a large file would take longer to make than to load. */
static void put_digits(uint64_t number, unsigned base, int width)
{
    if (number >= base || width > 1)
        put_digits(number / base, base, width - 1);
    putchar_unlocked("0123456789abcdef"[number % base]);
}

/* One draw a call, because C does not say in which order arguments are evaluated. */
static void put_number(Row *row, const char *lead, int width, int from, int to)
{
    put_text(lead);
    put_digits((uint64_t)from + (uint64_t)below(row, to - from + 1), 10, width);
}

static void put_key(Row *row)
{
    put_digits(row->key, 10, 1);
}

static void put_uuid(Row *row)
{
    for (int group = 0; group < 8; group++) {
        put_text(group >= 2 && group <= 5 ? "-" : "");
        put_digits((uint64_t)below(row, 0x10000), 16, 4);
    }
}

static void put_word(Row *row)
{
    static const char *const WORDS[] = {"alder",  "ash",   "beech",  "birch", "cedar", "chestnut",
                                        "elm",    "fir",   "hazel",  "larch", "maple", "oak",
                                        "poplar", "rowan", "spruce", "willow"};

    put_text(WORDS[below(row, COUNT(WORDS))]);
}

static void put_name(Row *row)
{
    put_word(row);
    put_number(row, "-", 1, 0, 999999);
}

static void put_words(Row *row)
{
    put_word(row);
    for (int more = below(row, 5); more > 0; more--) {
        putchar_unlocked(' ');
        put_word(row);
    }
}

/* Quoted, with commas, doubled quotes and line breaks. */
static void put_prose(Row *row)
{
    static const char *const JOINTS[] = {" ", " ", " ", " ", ", ", ". ", " \"\" ", "\n"};

    putchar_unlocked('"');
    for (int more = 10 + below(row, 20); more > 0; more--) {
        put_words(row);
        put_text(JOINTS[below(row, COUNT(JOINTS))]);
    }
    putchar_unlocked('"');
}

static void put_list(Row *row)
{
    put_number(row, "\"{", 1, 0, 999);
    for (int more = below(row, 5); more > 0; more--)
        put_number(row, ",", 1, 0, 999);
    put_text("}\"");
}

static void put_count(Row *row)
{
    put_number(row, "", 1, 0, 9999);
}

static void put_money(Row *row)
{
    put_number(row, "", 1, 0, 9999);
    put_number(row, ".", 2, 0, 99);
}

static void put_date(Row *row)
{
    put_number(row, "", 1, 2000, 2026);
    put_number(row, "-", 2, 1, 12);
    put_number(row, "-", 2, 1, 28);
}

static void put_instant(Row *row)
{
    put_date(row);
    put_number(row, " ", 2, 0, 23);
    put_number(row, ":", 2, 0, 59);
    put_number(row, ":", 2, 0, 59);
    put_text("+00");
}

static void put_flag(Row *row)
{
    putchar_unlocked(below(row, 2) ? 't' : 'f');
}

typedef void Put(Row *row);

static const struct {
    const char *name;
    Put *put;
} KINDS[] = {
    {"key", put_key},     {"uuid", put_uuid},   {"name", put_name},   {"words", put_words},
    {"count", put_count}, {"money", put_money}, {"date", put_date},   {"instant", put_instant},
    {"flag", put_flag},   {"word", put_word},   {"prose", put_prose}, {"list", put_list},
};

static Put *columns[MAX_COLUMNS];
static int width;

static _Noreturn void refuse(const char *what)
{
    fprintf(stderr, "generate: cannot use \"%s\"\n", what);
    exit(2);
}

static Put *kind_of(const char *column)
{
    const char *colon = strchr(column, ':');

    for (size_t i = 0; colon && i < COUNT(KINDS); i++)
        if (strcmp(KINDS[i].name, colon + 1) == 0)
            return KINDS[i].put;
    refuse(column);
}

static void put_header(char **specs, int count)
{
    if (count > MAX_COLUMNS)
        refuse(specs[MAX_COLUMNS]);
    for (width = 0; width < count; width++) {
        columns[width] = kind_of(specs[width]);
        printf("%.*s%c", (int)strcspn(specs[width], ":"), specs[width], width + 1 < count ? ',' : '\n');
    }
}

static void put_row(Row *row)
{
    for (int i = 0; i < width; i++) {
        columns[i](row);
        putchar_unlocked(i + 1 < width ? ',' : '\n');
    }
}

static bool one_in(Row *row, uint64_t chances)
{
    return chances && draw(row) % chances == 0;
}

int main(int argc, char **argv)
{
    uint64_t option[128] = {['n'] = 1000, ['s'] = 1, ['P'] = 1};

    for (int letter; (letter = getopt(argc, argv, "n:s:p:P:u:d:x")) != -1;) {
        if (letter == '?')
            return 2;
        option[letter] = letter == 'x' ? 1 : strtoull(optarg, NULL, 10);
    }
    if (option['p'] >= option['P'])
        refuse("-p");
    put_header(argv + optind, argc - optind);

    uint64_t salt = draw(&(Row){.state = option['s']});
    uint64_t last = option['n'] * (option['p'] + 1) / option['P'];

    for (uint64_t key = option['n'] * option['p'] / option['P'] + 1; key <= last; key++) {
        Row row = {key, draw(&(Row){.state = salt + key})};

        if (!option['x'])
            put_row(&row);
        if (one_in(&row, option['u'])) {
            putchar_unlocked('?');
            put_row(&row);
        }
        if (one_in(&row, option['d'])) {
            row.key = 1 + draw(&row) % key;
            put_row(&row);
        }
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
