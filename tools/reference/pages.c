/* The reference, in Markdown. */
#include "engine/job/job.h"
#include "messaging/request.h"
#include "tools/reference/reference.h"

#define NOTICE "<!-- Written by scripts/reference from the program's tables. -->\n\n"

static const char *const KIND_NAMES[] = {
    [SETTING_TEXT] = "text",     [SETTING_LITERAL] = "literal", [SETTING_PATH] = "path",
    [SETTING_NUMBER] = "number", [SETTING_BOOL] = "boolean",    [SETTING_TEXTS] = "texts",
    [SETTING_OBJECT] = "object", [SETTING_OBJECTS] = "objects", [SETTING_NAMED] = "objects by name",
    [SETTING_WRITER] = "writer", [SETTING_ANY] = "JSON",        [SETTING_NAME] = "name",
};

static void append_code_cell(GString *out, const char *code)
{
    g_string_append(out, code ? "| `" : "| ");
    append_escaped(out, code ? code : "", "|", "\\");
    g_string_append(out, code ? "` " : "");
}

static void append_last_cell(GString *out, const char *help)
{
    g_string_append(out, "| ");
    append_escaped(out, help ? help : "", "|", "\\");
    g_string_append(out, " |\n");
}

static void append_setting(GString *out, const Setting *row, const char *key)
{
    append_code_cell(out, key);
    g_string_append_printf(out, "| %s", KIND_NAMES[row->kind]);
    if (row->choices) {
        g_auto(GStrv) choices = g_strsplit(row->choices, "|", -1);
        g_autofree char *list = g_strjoinv("`, `", choices);

        g_string_append_printf(out, "%s `%s`", row->kind == SETTING_NUMBER ? " or" : ":", list);
    }
    g_string_append(out, row->required ? " | required " : " ");
    if (!row->required)
        append_code_cell(out, row->fallback);
    append_last_cell(out, row->help);
}

static void append_settings(GString *out, const Setting *table, const char *prefix)
{
    g_autoptr(GPtrArray) rows = settings_rows(table);

    if (rows->len > 0 && !*prefix)
        g_string_append(out, "\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    for (guint i = 0; i < rows->len; i++) {
        const Setting *row = rows->pdata[i];
        const char *joint = row->kind == SETTING_NAMED ? ".NAME." : ".";
        g_autofree char *key = g_strconcat(prefix, row->name, NULL);
        g_autofree char *inner = g_strconcat(key, row->kind == SETTING_OBJECTS ? "[]." : joint, NULL);

        append_setting(out, row, key);
        append_settings(out, row->members, inner);
    }
}

void write_job_page(GString *out)
{
    g_string_append(
        out, NOTICE
        "# Job files\n\n"
        "Every key of a job file. [Jobs](../jobs.md) explains them, and editors can check them against\n"
        "[job.schema.json](job.schema.json).\n\n"
        "`${name}` is filled in everywhere but in a *literal* or a *name*. A relative *path* starts at the "
        "job file.\n"
        "*Texts* is a list of texts, or one. A reader, processor, writer, task or trigger is an object\n"
        "whose `type` is one of the names below.\n\n## The job\n");
    append_settings(out, JOB_SETTINGS, "");
    g_string_append(out, "\n## A step\n");
    append_settings(out, STEP_SETTINGS, "");
    for (Role role = ROLE_READER; role <= ROLE_TRIGGER; role++) {
        const GPtrArray *types = registry_list(role);

        g_string_append_printf(out, "\n## %c%ss\n", g_ascii_toupper(*role_name(role)), role_name(role) + 1);
        for (guint i = 0; i < types->len; i++) {
            const ItemType *type = types->pdata[i];

            g_string_append_printf(out, "\n### The `%s` %s\n\n%s\n", type->name, role_name(role), type->help);
            append_settings(out, type->settings, "");
        }
    }
    g_string_append(out, "\n## A launch request\n\nWhat names a job in a [message](../messages.md).\n");
    append_settings(out, REQUEST_SETTINGS, "");
}

static void append_flag_cell(GString *out, const char *name, const char *placeholder)
{
    g_autofree char *flag = g_strconcat("--", name, placeholder ? " " : NULL, placeholder, NULL);

    append_code_cell(out, flag);
}

void write_commands_page(GString *out)
{
    g_string_append(out, NOTICE
                    "# Commands\n\nEvery command also takes `--json` and the [settings](settings.md).\n"
                    "[Operations](../operations.md) has the exit statuses.\n");
    for (const Command *const *each = COMMANDS; *each; each++) {
        const Command *command = *each;

        g_string_append_printf(out, "\n## %s\n\n    tranche %s%s%s\n\n%s\n", command->name, command->name,
                               *command->synopsis ? " " : "", command->synopsis, command->summary);
        if (command->flags)
            g_string_append(out, "\n| Flag | Meaning |\n|---|---|\n");
        for (const Flag *flag = command->flags; flag && flag->name; flag++) {
            append_flag_cell(out, flag->name, flag->placeholder);
            append_last_cell(out, flag->help);
        }
    }
}

void write_settings_page(GString *out)
{
    g_string_append(out, NOTICE
                    "# Settings\n\nEach setting is a flag of every command and a variable. The flag wins.\n\n"
                    "| Flag | Variable | Default | Meaning |\n|---|---|---|---|\n");
    for (const ConfigOption *option = CONFIG_OPTIONS; option->flag; option++) {
        g_autofree char *variable = config_variable(option);

        append_flag_cell(out, option->flag, option->placeholder);
        append_code_cell(out, variable);
        append_code_cell(out, option->fallback);
        append_last_cell(out, option->help);
    }
}
