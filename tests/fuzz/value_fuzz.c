/* A value that is read with certainty fits its room in both forms, and its text form reads as
 * the same value. */
#include "core/value/value.h"
#include "core/value/wire.h"
#include "tests/fuzz/fuzz.h"

#define CHOICE_BYTES 2

static const char *const FORMATS[] = {NULL, "%d/%m/%Y", "%Y%m%d %H%M%S.%f %z", "%b %e, %y %I:%M %p"};

/* The form is in memory of exactly the promised room, so that the sanitizer sees one byte too many. */
static GBytes *form_of(char *(*put)(const ValueRules *, const Value *, char *), const ValueRules *rules,
                       const Value *value, size_t len)
{
    char *room = g_malloc(value_room(rules, len));

    return g_bytes_new_take(room, (size_t)(put(rules, value, room) - room));
}

static void assert_reads_back(const ValueRules *rules, GBytes *text, GBytes *binary)
{
    ValueRules plain = {rules->type,       rules->modifier, rules->element_oid,
                        .canonical = true, .decimal = '.',  .zone = rules->zone};
    size_t len = g_bytes_get_size(text);
    Value value;

    if (len > 0 && value_parse(&plain, g_bytes_get_data(text, NULL), len, &value) == VALUE_SURE) {
        g_autoptr(GBytes) again = form_of(value_put_binary, &plain, &value, len);

        g_assert_true(g_bytes_equal(again, binary));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Zone *zone;
    const char *text = (const char *)data + CHOICE_BYTES;
    Value value;

    if (size < CHOICE_BYTES || !g_utf8_validate_len(text, size - CHOICE_BYTES, NULL))
        return -1;
    if (!zone)
        zone = zone_new("Europe/Berlin");
    size_t len = size - CHOICE_BYTES;
    ValueRules rules = {(ValueType)((data[0] & 31) % (TYPE_TIME + 1)),
                        -1,
                        data[0] & 128 ? TEXT_OID : 0,
                        .decimal = "\0\0.,"[data[1] & 3],
                        .order = "\0\0dm"[data[1] >> 2 & 3],
                        .zone = data[0] & 64 ? zone : NULL};

    /* The table writer leaves these arrays to the server. */
    if (rules.element_oid && (rules.type < TYPE_TEXT || rules.type == TYPE_MONEY))
        return -1;
    if (FORMATS[data[1] >> 4 & 3])
        value_set_format(&rules, FORMATS[data[1] >> 4 & 3]);
    Verdict verdict = value_parse(&rules, text, len, &value);
    g_autoptr(GBytes) as_text = verdict <= VALUE_UNSURE ? form_of(value_put_text, &rules, &value, len) : NULL;
    g_autoptr(GBytes) as_binary =
        verdict == VALUE_SURE ? form_of(value_put_binary, &rules, &value, len) : NULL;

    if (as_binary)
        assert_reads_back(&rules, as_text, as_binary);
    return 0;
}
