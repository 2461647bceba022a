/* Loads, runs and unloads each library that it is given, so that all land at one address. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int home = open(".", O_RDONLY);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library || chdir("/"))
            return 1;
        ((void (*)(void))dlsym(library, "plugin_run"))();
        if (dlclose(library) || fchdir(home))
            return 1;
    }
#ifdef CRASH
    __builtin_trap();
#endif
}
