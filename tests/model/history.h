/* The model's memory: what an operator who has watched everything knows. It says when the product may ask
 * rather than load, and which answer is true. Pure. */
#pragma once

#include "tests/model/model.h"

typedef enum {
    RESULT_COMPLETED,
    RESULT_NOOP,
    RESULT_REFUSED,
    RESULT_FAILED,
    RESULT_STOPPED,
    RESULT_KILLED,
    RESULT_KINDS
} ResultKind;

/* What the product says of a launch. */
typedef struct {
    ResultKind kind;
    int64_t instance, execution; /* 0 if none was made */
    int64_t read;
    Tally tally;
    const char *message;
} Result;

/* An instance that has not completed. */
typedef struct {
    int64_t instance, execution;
    const char *path;
    Given given;     /* to its latest execution */
    Given committed; /* to the latest that may have committed rows; no files if none has */
    bool emptied;    /* rows have been taken from the table since */
    bool unsettled;  /* it has reason to ask: somebody took its rows, or edited its step */
    bool overtaken;  /* another instance has written since */
} Attempt;

typedef struct {
    LoadMode mode;
    int skip_limit;
    Rows rows;
    int64_t writers[MAX_ID];         /* the instance that last wrote the id, even if the row is gone */
    int64_t loaders[MAX_DELIVERIES]; /* the one instance that has written rows of it, or -1 for several */
    GPtrArray *loaded;               /* each Content that a launch has completed */
    GPtrArray *abandoned;            /* each that an abandoned instance was given */
    GPtrArray *attempts;
} History;

/* These are for a History that is zeroed. */
void history_init(History *history, LoadMode mode, int skip_limit);
void history_clear(History *history);

bool history_has_loaded(const History *history, const Content *content);
Attempt *history_attempt(const History *history, int64_t instance);

/* Whether each row that was ever appended from these deliveries is in the table. */
bool history_is_intact(const History *history, const Given *given);

/* Whether the product may refuse these files at this path. `restarted` may be NULL. */
bool history_has_doubt(const History *history, const char *path, const Given *given,
                       const Attempt *restarted);

/* Takes in a launch that has passed its checks and left `rows`. */
void history_note_launch(History *history, const char *path, const Given *given, const Result *result,
                         const Rows *rows);

/* `attempt` may be NULL. */
void history_note_abandoned(History *history, Attempt *attempt);

/* The table has lost all its rows. After a crash the product knows that by itself, and has nothing to ask. */
void history_note_emptied(History *history, bool by_crash);

/* A setting that checkpoints rest on has been edited, or a file of the pattern renamed or taken away. */
void history_note_edit(History *history);
