/* Wakes one waiting thread. A ring that nobody waits for is kept for the next wait. Any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GMutex lock;
    GCond changed;
    bool rung, closed;
} Bell;

void bell_init(Bell *bell);
void bell_clear(Bell *bell);

void bell_ring(Bell *bell);

/* Ends every wait, now and later. */
void bell_close(Bell *bell);

/* Waits for a ring or for the time to pass. False once the bell is closed. */
bool bell_wait(Bell *bell, int64_t timeout_ms);
