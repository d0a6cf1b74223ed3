/* Writes seeded CSV on stdout:
 *
 *     generate [-n ROWS] [-s SEED] [-p PART -P PARTS] [-u ONE_IN] [-d ONE_IN] [-x] NAME:KIND...
 *
 * A row depends only on the seed and its number, so the parts add up to the whole. -u and -d add unparsable
 * rows and repeats of an earlier key to the good ones, which stay the same; -x leaves the good ones out. */
#include <inttypes.h>
#include <stdbool.h>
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

/* One draw a call, because C does not say in which order arguments are evaluated. */
static void put_number(Row *row, const char *format, int from, int to)
{
    printf(format, from + below(row, to - from + 1));
}

static void put_key(Row *row)
{
    printf("%" PRIu64, row->key);
}

static void put_uuid(Row *row)
{
    static const char *const GROUPS[] = {"%04x", "%04x", "-%04x", "-%04x", "-%04x", "-%04x", "%04x", "%04x"};

    for (size_t i = 0; i < COUNT(GROUPS); i++)
        put_number(row, GROUPS[i], 0, 0xFFFF);
}

static void put_word(Row *row)
{
    static const char *const WORDS[] = {"alder",  "ash",   "beech",  "birch", "cedar", "chestnut",
                                        "elm",    "fir",   "hazel",  "larch", "maple", "oak",
                                        "poplar", "rowan", "spruce", "willow"};

    fputs(WORDS[below(row, COUNT(WORDS))], stdout);
}

static void put_name(Row *row)
{
    put_word(row);
    put_number(row, "-%d", 0, 999999);
}

static void put_words(Row *row)
{
    put_word(row);
    for (int more = below(row, 5); more > 0; more--) {
        putchar(' ');
        put_word(row);
    }
}

/* Quoted, with commas, doubled quotes and line breaks. */
static void put_prose(Row *row)
{
    static const char *const JOINTS[] = {" ", " ", " ", " ", ", ", ". ", " \"\" ", "\n"};

    putchar('"');
    for (int more = 10 + below(row, 20); more > 0; more--) {
        put_words(row);
        fputs(JOINTS[below(row, COUNT(JOINTS))], stdout);
    }
    putchar('"');
}

static void put_list(Row *row)
{
    put_number(row, "\"{%d", 0, 999);
    for (int more = below(row, 5); more > 0; more--)
        put_number(row, ",%d", 0, 999);
    fputs("}\"", stdout);
}

static void put_count(Row *row)
{
    put_number(row, "%d", 0, 9999);
}

static void put_money(Row *row)
{
    put_number(row, "%d", 0, 9999);
    put_number(row, ".%02d", 0, 99);
}

static void put_date(Row *row)
{
    put_number(row, "%d", 2000, 2026);
    put_number(row, "-%02d", 1, 12);
    put_number(row, "-%02d", 1, 28);
}

static void put_instant(Row *row)
{
    put_date(row);
    put_number(row, " %02d", 0, 23);
    put_number(row, ":%02d", 0, 59);
    put_number(row, ":%02d+00", 0, 59);
}

static void put_flag(Row *row)
{
    putchar(below(row, 2) ? 't' : 'f');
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
        putchar(i + 1 < width ? ',' : '\n');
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
            putchar('?');
            put_row(&row);
        }
        if (one_in(&row, option['d'])) {
            row.key = 1 + draw(&row) % key;
            put_row(&row);
        }
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
