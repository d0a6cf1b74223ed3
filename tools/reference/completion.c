/* Completion for bash and zsh: commands, flags and their choices, and otherwise file names. */
#include "tools/reference/reference.h"

#define NOTICE "# Written by scripts/reference from the program's tables.\n"

/* The words of a placeholder such as "on|off", or NULL. Free them with g_free. */
static char *choices_of(const Flag *flag)
{
    return flag->placeholder && strchr(flag->placeholder, '|')
               ? g_strdelimit(g_strdup(flag->placeholder), "|", ' ')
               : NULL;
}

static void append_names(GString *out, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++)
        g_string_append_printf(out, " --%s", flag->name);
}

static void append_choice_cases(GString *out, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        g_autofree char *choices = choices_of(flag);

        if (choices)
            g_string_append_printf(out, "    *:--%s:*) words='%s' ;;\n", flag->name, choices);
    }
}

void write_bash_completion(GString *out)
{
    g_autofree Flag *common = common_flags();

    g_string_append(out, NOTICE "_tranche() {\n    local words='' common='--help");
    append_names(out, common);
    g_string_append(out, "'\n\n    case ${COMP_WORDS[1]}:$3:$2 in\n");
    append_choice_cases(out, common);
    for (const Command *const *command = COMMANDS; *command; command++) {
        append_choice_cases(out, (*command)->flags);
        g_string_append_printf(out, "    %s:*:-*) words=\"$common", (*command)->name);
        append_names(out, (*command)->flags);
        g_string_append(out, "\" ;;\n");
    }
    g_string_append(out, "    esac\n    ((COMP_CWORD > 1)) || words='--help --version");
    for (const Command *const *command = COMMANDS; *command; command++)
        g_string_append_printf(out, " %s", (*command)->name);
    g_string_append(out, "'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
                         "complete -o default -F _tranche tranche\n");
}

/* Appends a line of an array. */
static void append_word(GString *out, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append_printf(out, "    %s\n", quoted);
}

static void append_specs(GString *out, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        g_autoptr(GString) spec = g_string_new(flag->kind == FLAG_VALUES ? "*--" : "--");
        g_autofree char *choices = choices_of(flag);

        g_string_append_printf(spec, "%s%s[", flag->name, flag->kind == FLAG_SWITCH ? "" : "=");
        append_escaped(spec, flag->help, "[]:\\", "\\");
        g_string_append_c(spec, ']');
        if (choices)
            g_string_append_printf(spec, ":value:(%s)", choices);
        else if (flag->kind != FLAG_SWITCH)
            g_string_append(spec, ":value:_files");
        append_word(out, spec->str);
    }
}

void write_zsh_completion(GString *out)
{
    g_autofree Flag *common = common_flags();

    g_string_append(out, "#compdef tranche\n" NOTICE "local -a subcommands flags\n\nsubcommands=(\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        g_autofree char *entry = g_strconcat((*command)->name, ":", (*command)->summary, NULL);

        append_word(out, entry);
    }
    g_string_append(
        out, ")\nif ((CURRENT == 2)); then\n    _describe command subcommands\n    return\nfi\n\nflags=(\n");
    append_specs(out, common);
    g_string_append(out, ")\ncase $words[2] in\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (!(*command)->flags)
            continue;
        g_string_append_printf(out, "%s) flags+=(\n", (*command)->name);
        append_specs(out, (*command)->flags);
        g_string_append(out, "    ) ;;\n");
    }
    g_string_append(out, "esac\nshift words\n((CURRENT--))\n_arguments $flags '*:argument:_files'\n");
}
