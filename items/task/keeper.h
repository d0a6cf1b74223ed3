/* Runs a program under a keeper: a small process between us and it, which adopts all of its descendants and
 * kills them when the program ends, when we ask, or when we die. */
#pragma once

#include "core/error.h"

typedef struct {
    const char *path; /* of the program */
    char *const *argv;
    char *const *envp;
    const char *folder;
} Launch;

typedef struct {
    GPid pid;
    int output;   /* the program's stdout and stderr; it does not block */
    int lifeline; /* readable once nothing of the program is left */
} Keeper;

/* The program has no other descriptors of ours, default signal handling, and /dev/null for stdin. */
bool keeper_start(Keeper *keeper, const Launch *launch, Error **error);

/* Sends the program's process group SIGTERM, and SIGKILL if it is still there five seconds later. */
void keeper_interrupt(const Keeper *keeper);

/* Waits for the end and releases the keeper. Gives the program's status as waitpid does, or fails if it could
 * not be started. */
bool keeper_finish(Keeper *keeper, int *status, Error **error);
