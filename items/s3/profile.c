#include "items/s3/profile.h"

#include "items/s3/address.h"

const char *profile_name(void)
{
    if (s3_variable("AWS_PROFILE"))
        return s3_variable("AWS_PROFILE");
    return s3_variable("AWS_SHARED_CREDENTIALS_FILE") || s3_variable("AWS_CONFIG_FILE") ? "default" : NULL;
}

static char *file_path(const char *variable, const char *usual)
{
    const char *path = s3_variable(variable) ? s3_variable(variable) : usual;

    return g_str_has_prefix(path, "~/") ? g_strconcat(g_get_home_dir(), path + 1, NULL) : g_strdup(path);
}

/* In the config file, a section's name has "profile" before it, which the default may leave out. */
static bool is_section_of(char *line, const char *name, bool in_config)
{
    line[strcspn(line, "]")] = '\0';
    char *title = g_strstrip(line + 1);
    bool prefixed = in_config && g_str_has_prefix(title, "profile ");

    return strcmp(prefixed ? g_strchug(title + strlen("profile ")) : title, name) == 0 &&
           (prefixed || !in_config || strcmp(name, "default") == 0);
}

/* GKeyFile refuses these files' comments and nested settings, and quotes their lines in its errors. */
static bool add_settings(const char *path, const char *name, bool in_config, Context **profile, Error **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = NULL;
    bool inside = false;
    size_t nesting = SIZE_MAX; /* the indentation of a key whose settings follow it */

    if (!g_file_get_contents(path, &text, NULL, &cause))
        return g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               error_set(error, ERROR_FAILED, "%s", cause->message);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **each = lines; *each; each++) {
        size_t indentation = strspn(*each, " \t");
        char *line = g_strstrip(*each);
        char *equals = strchr(line, '=');

        if (*line == '[') {
            inside = is_section_of(line, name, in_config);
            nesting = SIZE_MAX;
            if (inside && !*profile)
                *profile = json_object();
        } else if (inside && equals && !strchr("#;", *line) && indentation <= nesting) {
            g_autofree char *key = g_strchomp(g_ascii_strdown(line, equals - line));
            const char *value = g_strchug(equals + 1);

            nesting = *value ? SIZE_MAX : indentation;
            context_set_string(*profile, key, *value ? value : NULL);
        }
    }
    return true;
}

Context *profile_read(const char *name, Error **error)
{
    g_autofree char *config = file_path("AWS_CONFIG_FILE", "~/.aws/config");
    g_autofree char *credentials = file_path("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    g_autoptr(Context) profile = NULL;

    if (!add_settings(config, name, true, &profile, error) ||
        !add_settings(credentials, name, false, &profile, error))
        return NULL;
    if (!profile)
        error_raise(error, ERROR_USAGE, "the profile \"%s\" is in neither %s nor %s; check AWS_PROFILE", name,
                    config, credentials);
    return g_steal_pointer(&profile);
}
