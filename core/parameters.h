/* Job parameters as Spring Batch stores them, and the key that they give an instance. */
#pragma once

#include "core/json.h"

#define PARAMETER_TYPES "string|long|double|bool|date|time|datetime|file"

/* Spring's columns hold this many characters. */
#define PARAMETER_NAME_MAX 100
#define PARAMETER_VALUE_MAX 2500

typedef struct {
    char *name;
    char *java_type; /* such as java.lang.Long */
    char *value;     /* in Spring's spelling */
    bool identifying;
} Parameter;

/* Parameter pointers in the order of their names. */
typedef GPtrArray Parameters;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parameters, g_ptr_array_unref)

Parameters *parameters_new(void);
const Parameter *parameters_find(const Parameters *parameters, const char *name);

/* Parses `text` as one of PARAMETER_TYPES and adds it, in place of any parameter of that name. */
bool parameters_set(Parameters *parameters, const char *name, const char *type, const char *text,
                    bool identifying, Error **error);

/* The one of PARAMETER_TYPES that a Java class stands for, or NULL. */
const char *parameter_type_of(const char *java_type);

/* The moment of a date, time or datetime parameter, as if in UTC. NULL for other types. */
GDateTime *parameter_moment(const Parameter *parameter);

/* JOB_KEY as Spring Batch 5 or 6 computes it. Free it with g_free. */
char *parameters_key(const Parameters *parameters, int spring_version);

/* To and from a list of objects with name, type, value and identifying. */
json_t *parameters_to_json(const Parameters *parameters);
Parameters *parameters_from_json(const json_t *list);
