/* S3's answers, flattened. */
#pragma once

#include "core/json.h"

/* For each element name, a list of those elements' texts, in order. NULL if the document is not whole. */
json_t *xml_flatten(const GString *document);

/* The text of element number `index` of that name, or NULL. `flat` may be NULL. */
const char *xml_text(const json_t *flat, const char *name, size_t index);
