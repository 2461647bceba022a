/* A library whose builds differ only in one name, which -DNAME gives. */
static volatile int work;

static __attribute__((noinline)) void NAME(void)
{
    work = 1;
}

void plugin_run(void)
{
    NAME();
}
