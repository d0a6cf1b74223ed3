/* What selection.c, which chooses files, shares with selection_repeats.c, which looks at their records. */
#pragma once

#include "engine/provenance/repeats.h"
#include "engine/provenance/selection.h"

struct Selection {
    Work *work;
    const Step *step;
    const Parameter *parameter; /* that the step reads, or NULL */
    json_t *files;              /* those of it that the load takes, by where they are; or NULL */
    Duplicates duplicates;
    bool may_repeat;    /* records of earlier loads */
    json_t *answered;   /* the names of the inputs for which an earlier execution has settled that, or NULL */
    bool takes_nothing; /* its one file only gives the step its fields */
    json_t *tables;     /* once they have been looked at */
    Repeats *repeats;
};

/* Sets `tables`, and `may_repeat` if they are empty or have a key that refuses repeated records by itself. */
bool selection_look_at_tables(Selection *self, Error **error);

/* Before the reader plans, and after. */
bool selection_watch_repeats(Selection *self, Error **error);
bool selection_check_repeats(Selection *self, const json_t *plan, json_t **skipped, Error **error);
