// The C side of the benchmark, as a shared library. `bench/src/c.rs` times each loop beside Rust's.
#define _POSIX_C_SOURCE 200809L

#include <snowmint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// From libuuid, which every Linux system has, though seldom with its header.
void uuid_generate_random(unsigned char out[16]);

// So wide a sequence never fills, which leaves the cost of the call.
#define WIDE_LAYOUT "worker=2,sequence=20"

static uint64_t buffer[1000000];
static volatile uint64_t sink;

static void check(snowmint_status status) {
    if (status == SNOWMINT_OK) return;
    fprintf(stderr, "%s\n", snowmint_last_error());
    exit(EXIT_FAILURE);
}

static snowmint_snowflake *opened(snowmint_snowflake **ids, const char *leaser,
                                  const char *layout) {
    snowmint_options options = {.size = sizeof options, .layout = layout};
    if (!*ids) check(snowmint_snowflake_open(leaser, &options, ids));
    return *ids;
}

static snowmint_snowflake *wide(void) {
    static snowmint_snowflake *ids;
    return opened(&ids, "fixed:2", WIDE_LAYOUT);
}

static void mint(snowmint_snowflake *ids, size_t count) {
    for (uint64_t id; count > 0; count--, sink = id) check(snowmint_snowflake_next(ids, &id));
}

void snowflakes(size_t count) {
    mint(wide(), count);
}

void young_snowflakes(size_t count) {
    static snowmint_snowflake *ids;
    mint(opened(&ids, "fixed:3", WIDE_LAYOUT), count);
}

static snowmint_snowflake *ahead;

void reopen_to_run_ahead(size_t max_ahead_ms) {
    snowmint_options options = {.size = sizeof options, .max_ahead_ms = max_ahead_ms};
    snowmint_snowflake_free(ahead);
    check(snowmint_snowflake_open("local", &options, &ahead));
}

void snowflakes_ahead(size_t count) {
    mint(ahead, count);
}

void filled_snowflakes(size_t count) {
    check(snowmint_snowflake_fill(wide(), buffer, count));
    sink = buffer[count - 1];
}

void full_ticks(size_t count) {
    static snowmint_snowflake *ids;
    check(snowmint_snowflake_fill(opened(&ids, "fixed:2", "default"), buffer, count));
    sink = buffer[count - 1];
}

void uuids(size_t count) {
    for (snowmint_uuid uuid; count > 0; count--, sink = uuid.bytes[15]) {
        check(snowmint_uuid7(&uuid));
    }
}

void uuid_texts(size_t count) {
    for (char text[SNOWMINT_UUID_TEXT_SIZE]; count > 0; count--, sink = (uint64_t)text[35]) {
        check(snowmint_uuid7_text(text));
    }
}

void decodings(size_t count) {
    snowmint_decoded fields = {.size = sizeof fields};
    for (; count > 0; count--, sink = fields.timestamp_ms) {
        check(snowmint_decode(count << 30, NULL, &fields));
    }
}

// Debian 12 has no C library for Snowflake IDs or UUIDv7. Any that asks the system for the time
// pays at least this.
void clock_readings(size_t count) {
    for (struct timespec now; count > 0; count--, sink = (uint64_t)now.tv_nsec) {
        clock_gettime(CLOCK_REALTIME, &now);
    }
}

void libuuid_uuids(size_t count) {
    for (unsigned char uuid[16]; count > 0; count--, sink = uuid[15]) uuid_generate_random(uuid);
}
