/* Signal handlers, most of which interrupt the recorder itself. Prints how many ran. */
#include "cases.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;
static volatile sig_atomic_t jumping;
static sigjmp_buf landing;

CALLED void note(void)
{
    handled++;
}

static void handler(int number)
{
    note();
    if (jumping) {
        jumping = 0;
        siglongjmp(landing, number);
    }
}

UNTRACED static void set_timer(long first_us, long interval_us)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, first_us}}, NULL);
}

/* It sets the timer itself, so that no handler comes before the recorder has seen the last jump. */
CALLED void spin(int until, long interval_us)
{
    set_timer(100, interval_us);
    while (handled < until)
        leaf();
}

CALLED void storm(void)
{
    spin(200, 100);
    set_timer(0, 0);
}

CALLED void timeouts(void)
{
    while (handled < 100) {
        if (!sigsetjmp(landing, 1)) {
            jumping = 1;
            spin(1000, 0);
        }
    }
}

CALLED void once(void)
{
    raise(SIGALRM);
    leaf();
}

/* The alternate stack lies above the calls that its handlers interrupt. */
int main(int argc, char **argv)
{
    char alternate[1 << 17];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, &before);
    struct sigaction action = {.sa_handler = handler, .sa_flags = argc > 2 ? SA_ONSTACK : 0};
    sigaction(SIGALRM, &action, NULL);
    CASE(storm);
    CASE(timeouts);
    CASE(once);
    sigaltstack(&before, NULL);
    printf("%d", handled);
}
