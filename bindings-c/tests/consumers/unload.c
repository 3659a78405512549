// A plug-in host: loads the library named by its argument, and unloads it with a generator open.
#include <assert.h>
#include <dlfcn.h>
#include <snowmint.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    assert(argc == 2);
    void *library = dlopen(argv[1], RTLD_NOW);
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
    return 0;
}
