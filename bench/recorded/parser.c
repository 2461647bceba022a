/* Makes up arithmetic expressions, and evaluates them by recursive descent. */
#include "timed.h"

static char text[1 << 16];
static char *at;
static unsigned long random_bits = 1;
static volatile unsigned long result;

CALLED unsigned pick(unsigned count)
{
    random_bits = random_bits * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(random_bits >> 33) % count;
}

CALLED void make_up(int depth)
{
    if (!depth || !pick(4)) {
        at += sprintf(at, "%u", pick(100000));
        return;
    }
    *at++ = '(';
    make_up(depth - 1);
    *at++ = "+-*"[pick(3)];
    make_up(depth - 1);
    *at++ = ')';
}

CALLED int accept(char wanted)
{
    int found = *at == wanted;
    at += found;
    return found;
}

CALLED unsigned long sum(void);

CALLED unsigned long factor(void)
{
    unsigned long value = 0;
    if (accept('(')) {
        value = sum();
        accept(')');
    }
    for (; *at >= '0' && *at <= '9'; at++)
        value = value * 10 + (unsigned long)(*at - '0');
    return value;
}

CALLED unsigned long product(void)
{
    unsigned long value = factor();
    while (accept('*'))
        value *= factor();
    return value;
}

CALLED unsigned long sum(void)
{
    for (unsigned long value = product();;) {
        if (accept('+'))
            value += product();
        else if (accept('-'))
            value -= product();
        else
            return value;
    }
}

CALLED void run(void)
{
    for (int i = 0; i < 2000; i++) {
        at = text;
        make_up(8);
        *at = '\0';
        at = text;
        result = sum();
    }
}
