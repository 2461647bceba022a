/* An untraced host, whose threads outlive the plugin that they ran. Fails if the plugin stays
 * loaded, or leaves mappings of the trace behind. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_barrier_t barrier;

static void *run_and_wait(void *library)
{
    ((void (*)(void))dlsym(library, "plugin_run"))();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&barrier, NULL, 2);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        pthread_t thread;
        if (!library || pthread_create(&thread, NULL, run_and_wait, library))
            return 1;
        pthread_barrier_wait(&barrier);
        int (*volatile close_library)(void *) = dlclose; /* without PIE, the address of a stub */
        close_library(library);
        pthread_barrier_wait(&barrier);
        pthread_join(thread, NULL);
    }
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, ".trace") || strstr(line, "libtea"))
            return 2;
    return fclose(maps);
}
