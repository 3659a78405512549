// A plug-in host: loads the library named by its argument, and unloads it.
#include <assert.h>
#include <dlfcn.h>
#include <snowmint.h>
#include <sys/wait.h>
#include <unistd.h>

// glibc keeps a library while one of its threads runs, so only an idle one shows `-z nodelete`.
static void unload_while_idle(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    assert(library && dlclose(library) == 0);
    library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    assert(library && dlclose(library) == 0);
}

static void unload_while_leasing(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    assert(library);
    __typeof__(snowmint_snowflake_open) *open_ids;
    __typeof__(snowmint_snowflake_stats) *read_stats;
    *(void **)&open_ids = dlsym(library, "snowmint_snowflake_open");
    *(void **)&read_stats = dlsym(library, "snowmint_snowflake_stats");

    snowmint_options options = {.size = sizeof options, .lease_ttl_ms = SNOWMINT_SOME(1000)};
    snowmint_snowflake *ids;
    assert(open_ids("local", &options, &ids) == SNOWMINT_OK);
    assert(dlclose(library) == 0);

    // The renewal thread and the fork hook both run the library's code.
    alarm(60);
    snowmint_stats stats = {.size = sizeof stats};
    while (stats.renewals == 0) {
        usleep(10000);
        assert(read_stats(ids, &stats) == SNOWMINT_OK);
    }
    int status;
    if (fork() == 0) _exit(0);
    assert(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv) {
    assert(argc == 2);
    unload_while_idle(argv[1]);
    unload_while_leasing(argv[1]);
    return 0;
}
