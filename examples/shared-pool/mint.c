// Mints from a shared pool for a while, and writes the IDs to standard output as raw 64-bit words.
#define _POSIX_C_SOURCE 200809L

#include <signal.h>
#include <snowmint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef _WIN32
#include <fcntl.h>
#endif

enum { BATCH = 4096 };

#ifdef _WIN32
// Windows has no fork, and would change each byte of the output that looks like a line's end.
static void prepare(void) {
    _setmode(_fileno(stdout), _O_BINARY);
}
static bool fork_if_asked(void) {
    return true;
}
#else
static volatile sig_atomic_t wants_fork;

static void ask_for_fork(int signal_number) {
    (void)signal_number;
    wants_fork = 1;
}

static void prepare(void) {
    struct sigaction on_signal = {.sa_handler = ask_for_fork, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &on_signal, NULL);
}

// Returns false in a child that has no output.
static bool fork_if_asked(void) {
    if (!wants_fork) return true;
    wants_fork = 0;
    return fork() != 0 || dup2(3, 1) >= 0;
}
#endif

static uint64_t monotonic_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// The generator leases again by itself. The last two are of a forked child's first lease.
static int is_passing(snowmint_status status) {
    return status == SNOWMINT_LEASE_EXPIRED || status == SNOWMINT_NO_FREE_WORKER ||
           status == SNOWMINT_STORE_UNAVAILABLE;
}

// Returns NULL, or what went wrong.
static const char *mint(const snowmint_snowflake *ids, uint64_t run_ms, size_t wanted) {
    uint64_t batch[BATCH];
    for (uint64_t end_ms = monotonic_ms() + run_ms; monotonic_ms() < end_ms;) {
        if (!fork_if_asked()) return "a child needs descriptor 3 for its output";
        size_t count = 0;
        snowmint_status status = SNOWMINT_OK;
        while (count < wanted && count < BATCH && status == SNOWMINT_OK) {
            status = snowmint_snowflake_next(ids, &batch[count]);
            count += status == SNOWMINT_OK;
        }
        if (fwrite(batch, sizeof *batch, count, stdout) != count || fflush(stdout) != 0)
            return "cannot write to standard output";
        if (status != SNOWMINT_OK && !is_passing(status)) return snowmint_last_error();
        if (count < BATCH) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: mint LEASER WORKERS LEASE_TTL_MS RUN_MS [IDS_PER_MS]\n", stderr);
        return EXIT_FAILURE;
    }
    size_t wanted = argc > 5 ? strtoul(argv[5], NULL, 10) : BATCH;
    prepare();

    snowmint_options options = {
        .size = sizeof options,
        .workers = argv[2],
        .lease_ttl_ms = SNOWMINT_SOME(strtoull(argv[3], NULL, 10)),
    };
    snowmint_snowflake *ids;
    const char *error = snowmint_snowflake_open(argv[1], &options, &ids) == SNOWMINT_OK
                            ? mint(ids, strtoull(argv[4], NULL, 10), wanted)
                            : snowmint_last_error();
    if (error) fprintf(stderr, "%s\n", error);
    snowmint_snowflake_free(ids);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
