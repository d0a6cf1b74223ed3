/* SIGTERM and SIGINT: the first asks for an orderly end, and a second ends the process at once. */
#pragma once

#include "core/bell.h"

/* Call before any other thread starts. */
void signals_watch(void);

bool signals_received(void);

/* The process's own bell, for the thread that watches over the rest. A signal rings it. */
Bell *signals_bell(void);
