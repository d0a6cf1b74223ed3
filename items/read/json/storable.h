/* What yajl lets through although PostgreSQL cannot store it. */
#pragma once

/* The reason to reject JSON text, or NULL. The text is followed by the padding that scan.h asks for. */
const char *json_find_unstorable(const char *at, const char *end);
