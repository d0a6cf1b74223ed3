#include "tests/support/loading.h"

#include <stdio.h>

static int job_number;

static const char *more(const char *members)
{
    return members && *members ? text_of(",%s", members) : "";
}

Program *load_again_with(Loading loading)
{
    json_t *write = json_of(text_of("{%s}", loading.write ? loading.write : ""));

    if (!json_object_get(write, "type"))
        json_object_update_missing(write, json_of("{'type':'table','table':'t'}"));
    json_t *job = json_of(
        text_of("{'name':'load%d','steps':[{'name':'load','read':{'type':'csv','path':'in.csv'%s}%s}]%s}",
                job_number, more(loading.read), more(loading.step), more(loading.job)));

    json_object_set(json_array_get(json_object_get(job, "steps"), 0), "write", write);
    remove("job.json");
    return tranche("run", given_file("job.json", kept(json_format(job), g_free)), "--json");
}

Program *load_with(const char *csv, Loading loading)
{
    job_number++;
    remove("in.csv");
    given_file("in.csv", csv);
    return load_again_with(loading);
}

const char *rejects_of(Program *run)
{
    const char *id = text_of("%d", (int)context_long(program_json(assert_exit(0, run)), "execution_id", 0));
    g_auto(GStrv) lines = g_strsplit(assert_exit(0, tranche("rejects", id, "--json"))->out, "\n", -1);
    g_autoptr(GString) list = g_string_new(NULL);

    for (char **line = lines; *line && **line; line++) {
        g_autoptr(json_t) reject = json_loads(*line, 0, NULL);
        const char *column = context_string(reject, "column");

        g_string_append_printf(list, "%s%d%s%s: %s", list->len ? "\n" : "",
                               (int)context_long(reject, "line", 0), column ? " " : "", column ? column : "",
                               context_string(reject, "reason"));
    }
    return text_of("%s", list->str);
}

const char *numbered_csv(const char *header, const char *pattern, int count)
{
    g_autoptr(GString) csv = g_string_new(header);

    for (int i = 1; i <= count; i++) {
        g_string_append_c(csv, '\n');
        for (const char *at = pattern; *at; at++) {
            if (*at == '#')
                g_string_append_printf(csv, "%d", i);
            else
                g_string_append_c(csv, *at);
        }
    }
    return text_of("%s\n", csv->str);
}
