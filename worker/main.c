#include "worker/cli/command.h"

#include <locale.h>

int main(int argc G_GNUC_UNUSED, char **argv)
{
    /* Help and messages are UTF-8. Numbers and dates stay in the C locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    json_object_seed(0);
    return (int)command_main(argv);
}
