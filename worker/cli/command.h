/* What every command has in common: its flags, its help and its exit statuses. */
#pragma once

#include "worker/config.h"

typedef enum {
    EXIT_COMPLETED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_ALREADY_COMPLETE = 3,
    EXIT_ALREADY_RUNNING = 4,
    EXIT_STOPPED = 5,
} ExitStatus;

#define EXIT_STATUS_HELP                                                                                     \
    "0 completed, 1 failed, 2 refused, or wrong usage, definition or parameters,\n3 already complete, 4 "    \
    "already "                                                                                               \
    "running, 5 stopped."

typedef enum {
    FLAG_SWITCH,
    FLAG_VALUE,
    FLAG_VALUES, /* may be repeated */
} FlagKind;

/* A table ends with {0}. */
typedef struct {
    const char *name;
    FlagKind kind;
    const char *placeholder, *help;
} Flag;

/* Every command takes it. */
extern const Flag FLAG_JSON;

typedef struct {
    const Config *config;
    char **arguments; /* what is not a flag; ends with NULL */
    json_t *flags;    /* those that were given, by name: true, a text, or a list of texts */
    bool json;
} Invocation;

typedef struct {
    const char *name, *synopsis, *summary;
    int least_arguments, most_arguments; /* -1: any number */
    const Flag *flags;
    /* With an error set, the status is the error's, whatever is returned. */
    ExitStatus (*run)(const Invocation *invocation, Error **error);
    bool takes_memory; /* it works with --repo memory */
} Command;

/* Ends with NULL. */
extern const Command *const COMMANDS[];

/* Parses a command line, runs its command and reports any error. */
ExitStatus command_main(char **argv);

/* Parses a number from 1, such as an execution's id. `what` names it in the error. */
bool parse_number(const char *text, const char *what, int64_t *number, Error **error);
