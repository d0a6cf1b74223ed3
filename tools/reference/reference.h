/* Each function appends one file that is derived from the program's tables. */
#pragma once

#include "items/settings.h"
#include "worker/cli/command.h"

void write_job_page(GString *out);
void write_commands_page(GString *out);
void write_settings_page(GString *out);
void write_job_schema(GString *out);
void write_man_page(GString *out);
void write_bash_completion(GString *out);
void write_zsh_completion(GString *out);

/* The flags that every command takes: --json and the settings. Ends with {0}; free it with g_free. */
Flag *common_flags(void);

/* Appends text in which each of the `special` characters gets `escape` before it. */
void append_escaped(GString *out, const char *text, const char *special, const char *escape);
