#include "core/loop.h"

void loop_start(Loop *loop, const char *name, GThreadFunc run, void *data)
{
    bell_init(&loop->bell);
    loop->thread = g_thread_new(name, run, data);
}

void loop_stop(Loop *loop)
{
    bell_close(&loop->bell);
    g_thread_join(loop->thread);
    bell_clear(&loop->bell);
}
