/* The part files by themselves, where a test can play a lost claim and a repeated publish. */
#include "core/chunk.h"
#include "items/host.h"
#include "items/settings.h"
#include "tests/support/program.h"

#include <glib/gstdio.h>

static Env env;
static const WriterType *type;
static Schema *schema;

TestSuite(parts, .init = folder_up, .fini = folder_down);

static void prepare(const char *settings)
{
    WriterPlan plan = {0};

    env = (Env){kept(settings_apply_item(ROLE_WRITER, json_of(settings), NULL, "write", NULL),
                     (GDestroyNotify)json_decref),
                json_of("{}"), .load_id = "0123456789abcdef0123456789abcdef"};
    type = (const WriterType *)registry_find(ROLE_WRITER, env.settings, NULL);
    schema = kept(schema_new(), (GDestroyNotify)schema_free);
    schema_add(schema, "v");
    g_autoptr(Chunk) sample = chunk_new(schema, 0);

    cr_assert(type->prepare(&env, sample, &plan, NULL) && plan.staged);
}

static void *claim(int part, const Context *state)
{
    env.part = part;
    env.epoch++;
    void *writer = type->open(&env, schema, state, NULL);

    cr_assert(writer);
    return kept(writer, type->close);
}

/* Writes a row for each character, and returns the state that a checkpoint would keep. */
static Context *put(void *writer, const char *rows)
{
    g_autoptr(Chunk) chunk = chunk_new(schema, 0);
    Context *state = json_of("{}");

    for (; *rows; rows++) {
        uint32_t row = chunk_add_row(chunk, 0, 0);

        chunk_cells(chunk, row)[0] = chunk_put(chunk, rows, 1);
    }
    cr_assert(type->flush(writer, chunk, state, NULL));
    return state;
}

static const char *listing(const char *folder)
{
    return assert_exit(0, start("ls", "-A", folder))->out;
}

Test(parts, what_a_lost_claim_wrote_after_its_checkpoint_is_left_out)
{
    static const char *const cases[][2] = {
        {"out/a.csv", "cat"}, {"out/a.csv.gz", "zcat"}, {"out/a.csv.zst", "zstdcat"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        prepare(text_of("{'type': 'csv', 'path': '%s', 'trailer': 'END {rows:3}'}", cases[i][0]));
        void *lost = claim(0, json_of("{}"));
        const Context *checkpoint = put(lost, "ab");

        put(lost, "X");
        put(claim(0, checkpoint), "Y");
        const Context *states[] = {put(claim(0, checkpoint), "c"), json_of("{}"),
                                   put(claim(2, json_of("{}")), "d")};

        cr_assert(!g_file_test(cases[i][0], G_FILE_TEST_EXISTS));
        cr_assert(type->publish(&env, states, 3, NULL));
        put(lost, "Z");
        cr_assert(type->discard(&env, NULL));
        cr_assert_str_eq(assert_exit(0, start(cases[i][1], cases[i][0]))->out, "v\na\nb\nc\nd\nEND 004\n");
    }
    cr_assert_str_eq(listing("out"), "a.csv\na.csv.gz\na.csv.zst\n");
}

Test(parts, a_json_array_is_sound_whichever_ranges_are_empty)
{
    for (unsigned filled = 0; filled < 8; filled++) {
        const Context *states[3];

        prepare("{'type': 'json', 'path': 'a.json'}");
        for (int i = 0; i < 3; i++)
            states[i] = put(claim(i, json_of("{}")), filled >> i & 1 ? "ab" : "");
        cr_assert(type->publish(&env, states, 3, NULL) && type->discard(&env, NULL));
        g_autoptr(json_t) array = json_load_file("a.json", 0, NULL);

        cr_assert(array && json_array_size(array) == 2 * (size_t)__builtin_popcount(filled));
    }
}

Test(parts, a_repeated_publish_does_not_bring_back_a_file_that_was_taken)
{
    prepare("{'type': 'jsonl', 'path': 'out/a.jsonl', 'marker': 'out/a.done'}");
    const Context *state = put(claim(0, json_of("{}")), "a");

    cr_assert(type->publish(&env, &state, 1, NULL));
    cr_assert(g_rename("out/a.jsonl", "taken") == 0);
    cr_assert(type->publish(&env, &state, 1, NULL) && type->discard(&env, NULL) && type->discard(&env, NULL));
    cr_assert_str_eq(file_text("taken"), "{\"v\":\"a\"}\n");
    cr_assert_str_eq(listing("out"), "a.done\n");
}

Test(parts, a_part_that_was_deleted_fails_the_export_and_keeps_the_old_file)
{
    g_autoptr(Error) error = NULL;

    given_file("a.csv", "old\n");
    prepare("{'type': 'csv', 'path': 'a.csv'}");
    const Context *state = put(claim(0, json_of("{}")), "a");

    assert_exit(0, start("find", ".", "-path", "./.tranche-*/*", "-delete"));
    cr_assert(!type->publish(&env, &state, 1, &error));
    assert_contains(error->message, "--from-start");
    cr_assert_str_eq(file_text("a.csv"), "old\n");
}

Test(parts, a_private_file_stays_private_when_it_is_replaced)
{
    GStatBuf status;

    g_chmod(given_file("a.csv", "old\n"), 0600);
    prepare("{'type': 'csv', 'path': 'a.csv'}");
    const Context *state = put(claim(0, json_of("{}")), "a");

    cr_assert(type->publish(&env, &state, 1, NULL) && g_stat("a.csv", &status) == 0);
    cr_assert_eq(status.st_mode & 0777, 0600);
    cr_assert_str_eq(file_text("a.csv"), "v\na\n");
}
