/* Where a path really leads. */
#pragma once

#include "core/error.h"

/* Whether it starts with a scheme, as in s3://bucket/key. */
bool path_is_url(const char *path);

/* Refuses a name that is a connection string or a URL with a password, and does not repeat it. */
bool name_check_no_password(const char *name, Error **error);

/* Whether a URL has . or .. for a segment. */
bool url_has_dots(const char *url);

/* The absolute path, starting at `folder` if it is relative, with links followed as far as it exists. A URL
 * stays as it is. Free it with g_free. */
char *path_resolve(const char *path, const char *folder);

/* The same, except that a link in the last place stays a link: it is what a delete or a move
 * should act on. */
char *path_locate(const char *path, const char *folder);

/* Whether an absolute path really leads under a resolved folder, and so does every file that it matches as a
 * glob. */
bool path_is_under(const char *path, const char *folder);
