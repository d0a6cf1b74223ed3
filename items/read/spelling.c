#include "items/read/spelling.h"

#include "core/json.h"

static const Setting ONE_SPELLING[] = {
    {"date_format", SETTING_LITERAL,
     "How dates and timestamps are written, as for strptime: `%d/%m/%Y`. It is needed only where the first "
     "records leave the order of day and month open."},
    {"decimal", SETTING_TEXT,
     "The decimal mark; the other of the two is then the thousands separator. It is needed only where the "
     "first records leave it open.",
     .choices = ".|,"},
    {"timezone", SETTING_TEXT, "The time zone of timestamps that name none, such as `Europe/Berlin`."},
    {0},
};

const Setting SPELLING_SETTINGS[] = {
    {.members = ONE_SPELLING},
    {"fields", SETTING_NAMED, "The spelling of single fields, by their names. It overrides the file's.",
     .members = ONE_SPELLING},
    {0},
};

static void overlay(Spelling *spelling, const Context *settings)
{
    const char *date_format = context_string(settings, "date_format");
    const char *zone = context_string(settings, "timezone");
    const char *decimal = context_string(settings, "decimal");

    if (date_format)
        spelling->date_format = date_format;
    if (zone)
        spelling->timezone = zone;
    if (decimal)
        spelling->decimal = *decimal;
}

bool spelling_apply(const Context *settings, Schema *schema, Error **error)
{
    const char *name;
    json_t *own;

    for (uint32_t i = 0; i < schema->count; i++)
        overlay(&schema->fields[i].spelling, settings);
    json_object_foreach (json_object_get(settings, "fields"), name, own) {
        int field = schema_find(schema, name, error);

        if (field < 0) {
            error_prefix(error, "\"fields\": ");
            error_reclassify(error, ERROR_USAGE);
            return false;
        }
        overlay(&schema->fields[field].spelling, own);
    }
    return true;
}
