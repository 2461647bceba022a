/* A million calls that do next to nothing, beside one call that does much more than all of them. */
#include "timed.h"

static volatile unsigned long state = 1;

CALLED void tiny(void)
{
    state++;
}

CALLED void many(void)
{
    for (int i = 0; i < 1000000; i++)
        tiny();
}

CALLED void heavy(void)
{
    unsigned long value = state;
    for (int i = 0; i < 10000000; i++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U;
    state = value;
}

CALLED void run(void)
{
    many();
    heavy();
}
