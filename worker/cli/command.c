#include "worker/cli/command.h"

#include "core/log.h"
#include "core/names.h"
#include "items/s3/client.h"
#include "messaging/kafka_items.h"
#include "worker/triggers/triggers.h"

#include <stdio.h>

extern const Command init_command, check_command, run_command, submit_command, worker_command, import_command,
    export_command, status_command, history_command, rejects_command, stop_command, restart_command,
    abandon_command, recover_command, migrate_command, purge_command, doctor_command, files_command;

const Command *const COMMANDS[] = {
    &import_command,
    &export_command,
    &init_command,
    &check_command,
    &run_command,
    &submit_command,
    &worker_command,
    &status_command,
    &history_command,
    &rejects_command,
    &files_command,
    &stop_command,
    &restart_command,
    &abandon_command,
    &recover_command,
    &migrate_command,
    &purge_command,
    &doctor_command,
    NULL,
};

const Flag FLAG_JSON = {"json", FLAG_SWITCH, NULL, "Print the result as JSON."};

/* Where GOption leaves one flag. */
typedef union {
    gboolean on;
    char *value;
    char **values;
} Parsed;

static ExitStatus exit_status_of(ErrorKind kind)
{
    switch (kind) {
    case ERROR_USAGE:
    case ERROR_REFUSED:
    case ERROR_NOT_FOUND:
        return EXIT_USAGE;
    case ERROR_COMPLETE:
        return EXIT_ALREADY_COMPLETE;
    case ERROR_RUNNING:
        return EXIT_ALREADY_RUNNING;
    case ERROR_STOPPED:
        return EXIT_STOPPED;
    default:
        return EXIT_FAILED;
    }
}

bool parse_number(const char *text, const char *what, int64_t *number, Error **error)
{
    return g_ascii_string_to_signed(text, 10, 1, INT64_MAX, number, NULL) ||
           error_set(error, ERROR_USAGE, "%s is a whole number from 1, not \"%s\"", what, text);
}

static void print_overview(FILE *stream)
{
    (void)fputs("Tranche runs batch jobs against PostgreSQL, and loads each record exactly once.\n\n"
                "Usage: tranche COMMAND [ARGUMENT ...]\n\n",
                stream);
    for (const Command *const *command = COMMANDS; *command; command++)
        (void)fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    (void)fputs("\n`tranche COMMAND --help` tells more.\n\nExit status: " EXIT_STATUS_HELP "\n", stream);
}

static const Command *find_command(const char *name, Error **error)
{
    const char *names[G_N_ELEMENTS(COMMANDS)] = {NULL};

    for (size_t i = 0; COMMANDS[i]; i++) {
        if (strcmp(COMMANDS[i]->name, name) == 0)
            return COMMANDS[i];
        names[i] = COMMANDS[i]->name;
    }
    error_raise(error, ERROR_USAGE,
                "there is no command \"%s\"; did you mean \"%s\"? `tranche --help` lists them", name,
                name_nearest(name, names));
    return NULL;
}

/* Values are taken as file names, which GOption leaves as the bytes they are. */
static void add_entry(GOptionContext *options, const Flag *flag, void *target)
{
    static const GOptionArg kinds[] = {G_OPTION_ARG_NONE, G_OPTION_ARG_FILENAME, G_OPTION_ARG_FILENAME_ARRAY};
    const GOptionEntry entries[] = {
        {flag->name, 0, 0, kinds[flag->kind], target, flag->help, flag->placeholder}, {0}};

    g_option_context_add_main_entries(options, entries, NULL);
}

static json_t *take_flags(const Flag *flags, Parsed *parsed)
{
    json_t *given = json_object();

    for (const Flag *flag = flags; flag && flag->name; flag++, parsed++) {
        if (flag->kind == FLAG_SWITCH && parsed->on) {
            context_set_bool(given, flag->name, true);
        } else if (flag->kind == FLAG_VALUE) {
            context_set_string(given, flag->name, parsed->value);
            g_free(parsed->value);
        } else if (flag->kind == FLAG_VALUES && parsed->values) {
            json_object_set_new(given, flag->name, json_array());
            for (char **value = parsed->values; *value; value++)
                json_array_append_new(json_object_get(given, flag->name), json_text(*value));
            g_strfreev(parsed->values);
        }
    }
    return given;
}

static bool parse(const Command *command, char ***argv, Config *config, Invocation *invocation, Error **error)
{
    g_autofree char *synopsis = g_strconcat(command->name, " ", command->synopsis, NULL);
    g_autoptr(GOptionContext) options = g_option_context_new(synopsis);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    size_t count = 0;
    gboolean json = FALSE;

    while (command->flags && command->flags[count].name)
        count++;
    g_autofree Parsed *parsed = g_new0(Parsed, count + 1);

    g_option_context_set_summary(options, command->summary);
    for (size_t i = 0; i < count; i++)
        add_entry(options, &command->flags[i], &parsed[i]);
    add_entry(options, &FLAG_JSON, &json);
    for (const ConfigOption *option = CONFIG_OPTIONS; option->flag; option++) {
        char *help = config_help(option);

        g_ptr_array_add(texts, help);
        add_entry(options, &(Flag){option->flag, FLAG_VALUE, option->placeholder, help},
                  G_STRUCT_MEMBER_P(&config->given, option->offset));
    }
    bool valid = g_option_context_parse_strv(options, argv, error);

    error_reclassify(error, ERROR_USAGE);
    *invocation = (Invocation){config, *argv + 1, take_flags(command->flags, parsed), json};
    invocation->arguments += g_strcmp0(*invocation->arguments, "--") == 0;
    return valid;
}

static bool check_repository(const Command *command, const Config *config, Error **error)
{
    return !config->memory || command->takes_memory ||
           error_set(
               error, ERROR_USAGE,
               "the memory repository remembers nothing, so it serves only run, import and export; for %s, "
               "pass --repo postgres or unset TRANCHE_REPO",
               command->name);
}

/* The repository keeps names as text, and a repaired name would be another file's. */
static bool check_arguments(char *const *arguments, Error **error)
{
    for (; *arguments; arguments++) {
        if (!g_utf8_validate(*arguments, -1, NULL))
            return error_set(error, ERROR_USAGE, "\"%s\" is not valid UTF-8; use a name that is", *arguments);
    }
    return true;
}

static ExitStatus run(const Command *command, char **argv, Error **error)
{
    g_auto(GStrv) words = g_strdupv(argv);
    g_auto(Config) config = {0};
    Invocation invocation;
    bool parsed = parse(command, &words, &config, &invocation, error);
    g_autoptr(json_t) flags G_GNUC_UNUSED = invocation.flags;
    int count = (int)g_strv_length(invocation.arguments);

    if (parsed && (count < command->least_arguments ||
                   (command->most_arguments >= 0 && count > command->most_arguments)))
        error_raise(error, ERROR_USAGE, "usage: tranche %s %s", command->name, command->synopsis);
    bool resolved = !*error && check_arguments(invocation.arguments, error) && config_resolve(&config, error);

    if (config.json_log)
        log_set_style(LOG_JSON);
    if (!resolved || !check_repository(command, &config, error) ||
        !kafka_items_register(&config.kafka, error) || !triggers_register(error) ||
        !config_load_plugins(&config, error))
        return EXIT_USAGE;
    if (command != &worker_command)
        s3_set_patience(config.patience_ms);
    return command->run(&invocation, error);
}

ExitStatus command_main(char **argv)
{
    g_autoptr(Error) error = NULL;
    const char *name = argv[1];

    g_set_prgname("tranche");
    if (!name || g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, name)) {
        print_overview(name ? stdout : stderr);
        return name ? EXIT_COMPLETED : EXIT_USAGE;
    }
    if (strcmp(name, "--version") == 0)
        return puts("tranche " TRANCHE_VERSION) < 0 ? EXIT_FAILED : EXIT_COMPLETED;

    const Command *command = find_command(name, &error);
    ExitStatus status = command ? run(command, argv + 1, &error) : EXIT_USAGE;

    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_raise(&error, ERROR_FAILED, "the result could not be written to stdout");
    if (!error)
        return status;
    log_warn("tranche: %s", error->message);
    return exit_status_of(error_kind(error));
}
