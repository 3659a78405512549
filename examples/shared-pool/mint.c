// Mints from a shared pool for a while, and writes the IDs to standard output as raw 64-bit words.
#define _POSIX_C_SOURCE 200809L

#include <snowmint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BUFFER_IDS = 4096 };

static uint64_t monotonic_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// Returns NULL, or what went wrong.
static const char *mint(const snowmint_snowflake *ids, uint64_t run_ms) {
    uint64_t buffer[BUFFER_IDS];
    size_t count = 0;
    for (uint64_t end_ms = monotonic_ms() + run_ms; monotonic_ms() < end_ms;) {
        snowmint_status status = SNOWMINT_OK;
        while (count < BUFFER_IDS && status == SNOWMINT_OK) {
            status = snowmint_snowflake_next(ids, &buffer[count]);
            count += status == SNOWMINT_OK;
        }
        if (status == SNOWMINT_LEASE_EXPIRED) {
            // The generator gets a new lease by itself.
            nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        } else if (status != SNOWMINT_OK) {
            return snowmint_last_error();
        } else if (fwrite(buffer, sizeof buffer, 1, stdout) != 1 || fflush(stdout) != 0) {
            return "cannot write to standard output";
        } else {
            count = 0;
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: mint LEASER WORKERS LEASE_TTL_MS RUN_MS\n", stderr);
        return EXIT_FAILURE;
    }
    snowmint_options options = {
        .size = sizeof options,
        .workers = argv[2],
        .lease_ttl_ms = SNOWMINT_SOME(strtoull(argv[3], NULL, 10)),
    };
    snowmint_snowflake *ids;
    const char *error = snowmint_snowflake_open(argv[1], &options, &ids) == SNOWMINT_OK
                            ? mint(ids, strtoull(argv[4], NULL, 10))
                            : snowmint_last_error();
    if (error) fprintf(stderr, "%s\n", error);
    snowmint_snowflake_free(ids);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
