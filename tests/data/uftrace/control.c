/* Leaves calls in the unusual way that its argument names. Built with PLUGIN, it is a library. */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef PLUGIN
void step_plugged(void)
{
}
#else
static jmp_buf landing;

static void step_leaf(void)
{
}

static void step_jump(void)
{
    longjmp(landing, 1);
}

static void step_outer(const char *program, const char *way)
{
    if (strcmp(way, "longjmp") == 0 && !setjmp(landing))
        step_jump();
    if (strcmp(way, "exec") == 0 && !fork()) {
        step_leaf();
        execl(program, program, "plain", NULL);
    }
    if (strcmp(way, "vfork") == 0 && !vfork()) {
        step_leaf();
        _exit(0);
    }
    if (strcmp(way, "dlopen") == 0)
        ((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "step_plugged"))();
    wait(NULL);
    step_leaf();
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
}

int main(int count, char **words)
{
    step_outer(words[0], words[count - 1]);
    return 0;
}
#endif
