// The cost of an ID through the shared library, beside what else a C program could call.
#define _POSIX_C_SOURCE 200809L

#include <snowmint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// From libuuid, which every Linux system has, though seldom with its header.
typedef unsigned char uuid_t[16];
void uuid_generate_random(uuid_t out);
void uuid_unparse_lower(const uuid_t uuid, char *out);

enum { ROUNDS = 15, BATCH = 4096 };

// So wide a sequence never fills, which leaves the cost of the call.
#define WIDE_LAYOUT "worker=2,sequence=20"

static snowmint_snowflake *wide;
static volatile uint64_t sink;

static void check(snowmint_status status) {
    if (status == SNOWMINT_OK) return;
    fprintf(stderr, "%s\n", snowmint_last_error());
    exit(EXIT_FAILURE);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t our_snowflake(void) {
    uint64_t id;
    check(snowmint_snowflake_next(wide, &id));
    return id;
}

static uint64_t our_uuid(void) {
    snowmint_uuid uuid;
    check(snowmint_uuid7(&uuid));
    return uuid.bytes[15];
}

static uint64_t our_uuid_text(void) {
    char text[SNOWMINT_UUID_TEXT_SIZE];
    check(snowmint_uuid7_text(text));
    return (uint64_t)text[35];
}

// Debian 12 has no C library for Snowflake IDs or UUIDv7. Any that asks the system for the time
// pays at least this.
static uint64_t bare_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_nsec;
}

static uint64_t libuuid(void) {
    uuid_t uuid;
    uuid_generate_random(uuid);
    return uuid[15];
}

static uint64_t libuuid_text(void) {
    uuid_t uuid;
    char text[37];
    uuid_generate_random(uuid);
    uuid_unparse_lower(uuid, text);
    return (uint64_t)text[35];
}

static struct contender {
    const char *work, *role, *name;
    uint64_t (*mint)(void);
    long calls;
    double ns[ROUNDS];
} contenders[] = {
    {"C Snowflake", "ours", "snowmint", our_snowflake, 2000000, {0}},
    {"C Snowflake", "peer", "clock_gettime alone (a floor)", bare_clock, 2000000, {0}},
    {"C UUIDv7", "ours", "snowmint", our_uuid, 2000000, {0}},
    {"C UUIDv7", "peer", "clock_gettime alone (a floor)", bare_clock, 2000000, {0}},
    {"C UUIDv7", "peer", "libuuid (version 4)", libuuid, 20000, {0}},
    {"C UUIDv7 text", "ours", "snowmint", our_uuid_text, 2000000, {0}},
    {"C UUIDv7 text", "peer", "clock_gettime alone (a floor)", bare_clock, 2000000, {0}},
    {"C UUIDv7 text", "peer", "libuuid (version 4)", libuuid_text, 20000, {0}},
};

static int compare(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double samples[ROUNDS]) {
    qsort(samples, ROUNDS, sizeof *samples, compare);
    return samples[ROUNDS / 2];
}

static void report_times(void) {
    struct contender *end = contenders + sizeof contenders / sizeof *contenders;
    for (int round = 0; round < ROUNDS; round++) {
        for (struct contender *each = contenders; each < end; each++) {
            double start = seconds();
            for (long call = 0; call < each->calls; call++) sink = each->mint();
            each->ns[round] = (seconds() - start) * 1e9 / (double)each->calls;
        }
    }
    for (struct contender *each = contenders; each < end; each++) {
        printf("time\t%s\t%s\t%s\t%.1f\n", each->work, each->role, each->name, median(each->ns));
    }
}

static void report_batch_rate(void) {
    static uint64_t batch[250 * BATCH];
    const size_t count = sizeof batch / sizeof *batch;
    snowmint_snowflake *ids;
    check(snowmint_snowflake_open("local", NULL, &ids));
    double rates[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds();
        check(snowmint_snowflake_fill(ids, batch, count));
        rates[round] = (double)count / (seconds() - start);
        sink = batch[count - 1];
    }
    printf("rate\tC Snowflake batch\t%.0f\n", median(rates));
    snowmint_snowflake_free(ids);
}

static long resident_kb_after(uint64_t (*mint)(void), long calls) {
    for (long call = 0; call < calls; call++) sink = mint();
    long pages;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm || fscanf(statm, "%*d %ld", &pages) != 1) {
        perror("/proc/self/statm");
        exit(EXIT_FAILURE);
    }
    fclose(statm);
    return pages * sysconf(_SC_PAGESIZE) / 1024;
}

static void report_memory(const char *work, uint64_t (*mint)(void)) {
    long early_kb = resident_kb_after(mint, 1000000);
    printf("memory\t%s\t%ld\t%ld\n", work, early_kb, resident_kb_after(mint, 100000000));
}

int main(void) {
    snowmint_options options = {
        .size = sizeof options, .layout = WIDE_LAYOUT, .namespace_ = "wide"};
    check(snowmint_snowflake_open("local", &options, &wide));
    report_times();
    report_memory("C Snowflake", our_snowflake);
    report_memory("C UUIDv7 text", our_uuid_text);
    report_batch_rate();
    snowmint_snowflake_free(wide);
    return EXIT_SUCCESS;
}
