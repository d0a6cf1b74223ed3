#include "worker/cli/command.h"

#include <locale.h>
#include <malloc.h>
#include <signal.h>

#define MAPPED_BYTES (512 * 1024)

int main(int argc G_GNUC_UNUSED, char **argv)
{
    /* Help and messages are UTF-8. Numbers and dates stay in the C locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* A file that outgrows `ulimit -f` then fails its own step, as on a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
    json_object_seed(0);
    /* Left to itself, malloc comes to keep chunks in its heaps, where the sizes that they outgrow stay
     * resident. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
    return (int)command_main(argv);
}
