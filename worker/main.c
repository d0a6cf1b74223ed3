#include <stdio.h>

int main(void)
{
    return puts("tranche " TRANCHE_VERSION) < 0;
}
