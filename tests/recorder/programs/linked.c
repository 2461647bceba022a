/* Calls a shared library through a pointer, which without PIE is to a stub in the program. */
void plugin_run(void);

int main(void)
{
    void (*volatile run)(void) = plugin_run;
    run();
}
