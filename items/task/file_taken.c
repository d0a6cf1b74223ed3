#include "items/task/file_taken.h"

#include "core/log.h"
#include "items/source/digest.h"

#include <fnmatch.h>

static bool check_taken(const Env *env, const BlobInfo *file, bool *taken, Error **error)
{
    SourceDigest now = {0};
    size_t index;
    json_t *input;

    json_array_foreach (env->host->taken, index, input) {
        const char *path = context_string(input, "path");
        const json_t *then = json_object_get(json_object_get(input, "files"), file->name);
        bool belongs = then || strcmp(path, file->name) == 0 ||
                       fnmatch(path, file->name, FNM_PATHNAME | FNM_PERIOD) == 0;

        if (!belongs || g_strcmp0(context_string(then, "stamp"), file->stamp) == 0)
            continue;
        if (context_string(then, "stored") && !*now.stored &&
            !source_digest(file, file->size, &env->host->stopping, &now, error))
            return false;
        *taken &= g_strcmp0(context_string(then, "stored"), now.stored) == 0;
    }
    return true;
}

bool files_keep_taken(const Env *env, GPtrArray *files, Error **error)
{
    g_autofree char *first = NULL;
    guint count = files->len;

    for (guint i = count; i-- > 0;) {
        const BlobInfo *file = files->pdata[i];
        bool taken = true;

        if (!check_taken(env, file, &taken, error))
            return false;
        if (taken)
            continue;
        g_free(first);
        first = g_strdup(file->name);
        g_ptr_array_remove_index(files, i);
    }
    if (count - files->len == 1)
        env_note(env, "%s stays where it is: it arrived or changed after the job had taken its input", first);
    else if (first)
        env_note(env,
                 "%s and %u more files stay where they are: they arrived or changed after the job had taken "
                 "its input",
                 first, count - files->len - 1);
    if (first)
        log_warn("%s", context_string_at(env->host->notes, 0));
    return true;
}
