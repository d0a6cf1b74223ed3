/* tranche_reference [--check] ROOT: writes the derived files of the source tree, or names those that are
 * stale. */
#include "messaging/kafka_items.h"
#include "tools/reference/reference.h"
#include "worker/triggers/triggers.h"

static const struct {
    const char *path;
    void (*write)(GString *out);
} FILES[] = {
    {"docs/reference/job-file.md", write_job_page},
    {"docs/reference/commands.md", write_commands_page},
    {"docs/reference/settings.md", write_settings_page},
    {"docs/reference/job.schema.json", write_job_schema},
    {"packaging/tranche.1", write_man_page},
    {"packaging/completion.bash", write_bash_completion},
    {"packaging/completion.zsh", write_zsh_completion},
};

Flag *common_flags(void)
{
    GArray *flags = g_array_new(TRUE, TRUE, sizeof(Flag));

    g_array_append_val(flags, FLAG_JSON);
    for (const ConfigOption *option = CONFIG_OPTIONS; option->flag; option++)
        g_array_append_vals(flags, &(Flag){option->flag, FLAG_VALUE, option->placeholder, option->help}, 1);
    return (Flag *)g_array_free(flags, FALSE);
}

void append_escaped(GString *out, const char *text, const char *special, const char *escape)
{
    for (; *text; text++)
        g_string_append_printf(out, "%s%c", strchr(special, *text) ? escape : "", *text);
}

static bool settle(const char *path, const char *text, bool only_check, Error **error)
{
    g_autofree char *present = NULL;

    if (g_file_get_contents(path, &present, NULL, NULL) && strcmp(present, text) == 0)
        return true;
    if (only_check)
        return error_set(error, ERROR_FAILED, "%s is stale; run scripts/reference", path);
    return g_file_set_contents(path, text, -1, error);
}

int main(int argc, char **argv)
{
    static const KafkaSettings NO_BROKER = {0};
    g_autoptr(Error) error = NULL;
    bool only_check = argc == 3 && strcmp(argv[1], "--check") == 0;

    if (argc != 2 && !only_check)
        error_raise(&error, ERROR_USAGE, "usage: tranche_reference [--check] ROOT");
    bool settled = !error && kafka_items_register(&NO_BROKER, &error) && triggers_register(&error);

    for (size_t i = 0; settled && i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *path = g_build_filename(argv[argc - 1], FILES[i].path, NULL);
        g_autoptr(GString) text = g_string_new(NULL);

        FILES[i].write(text);
        settled = settle(path, text->str, only_check, &error);
    }
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
