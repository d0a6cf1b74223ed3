/* The man page. */
#include "tools/reference/reference.h"

static void append_line(GString *out, const char *start, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);

    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "`", "", 0);
    g_string_append_printf(out, "%s%s\n", start, line->str);
}

static void append_flag(GString *out, const char *name, const char *placeholder, const char *help)
{
    g_autofree char *flag = g_strconcat("--", name, placeholder ? " " : NULL, placeholder, NULL);

    append_line(out, ".TP\n.B ", flag);
    append_line(out, "\\&", help);
}

static void append_command(GString *out, const Command *command)
{
    g_autofree char *synopsis = g_strchomp(g_strjoin(" ", command->name, command->synopsis, NULL));

    append_line(out, ".SS ", synopsis);
    append_line(out, "\\&", command->summary);
    for (const Flag *flag = command->flags; flag && flag->name; flag++)
        append_flag(out, flag->name, flag->placeholder, flag->help);
}

void write_man_page(GString *out)
{
    g_string_append(
        out, ".\\\" Written by scripts/reference from the program's tables.\n"
             ".TH TRANCHE 1 \"\" \"Tranche " TRANCHE_VERSION "\"\n"
             ".SH NAME\ntranche \\- run batch jobs against PostgreSQL, loading each record exactly once\n"
             ".SH SYNOPSIS\n.B tranche\n.I command\n.RI [ argument \" ...]\"\n.SH COMMANDS\n");
    for (const Command *const *command = COMMANDS; *command; command++)
        append_command(out, *command);
    g_string_append(out, ".SH OPTIONS\nEvery command takes these. A flag wins over its variable.\n");
    append_flag(out, FLAG_JSON.name, NULL, FLAG_JSON.help);
    for (const ConfigOption *option = CONFIG_OPTIONS; option->flag; option++) {
        g_autofree char *help = config_help(option);

        append_flag(out, option->flag, option->placeholder, help);
    }
    g_string_append(out, ".SH EXIT STATUS\n" EXIT_STATUS_HELP "\n"
                         ".SH SEE ALSO\nThe manual and the examples, in\n.I share/doc/tranche\nunder the "
                         "installation's prefix.\n");
}
