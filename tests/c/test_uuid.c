// UUIDv7 and UUIDv4.
#include "harness.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

static bool is_below(snowmint_uuid left, snowmint_uuid right) {
    return memcmp(&left, &right, sizeof left) < 0;
}

TEST(uuid7_increases_across_bytes_text_and_batches) {
    snowmint_uuid uuids[1000];
    char text[SNOWMINT_UUID_TEXT_SIZE];
    OK(snowmint_uuid7(&uuids[0]));
    OK(snowmint_uuid7_text(text));
    OK(snowmint_uuid_parse(text, &uuids[1]));
    OK(snowmint_uuid7_fill(&uuids[2], LENGTH(uuids) - 2));
    for (size_t i = 1; i < LENGTH(uuids); i++) CHECK(is_below(uuids[i - 1], uuids[i]));
    SAME_TEXT(text_of(uuids[1]), text);
}

TEST(bytes_are_in_the_order_of_the_text) {
    snowmint_uuid uuid = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255}};
    SAME_TEXT(text_of(uuid), "00010203-0405-0607-0809-0a0b0c0d0eff");
}

TEST(text_fills_exactly_its_buffer) {
    char text[SNOWMINT_UUID_TEXT_SIZE + 1];
    memset(text, '#', sizeof text);
    OK(snowmint_uuid7_text(text));
    EQUAL(strlen(text), 36);
    CHECK(text[SNOWMINT_UUID_TEXT_SIZE] == '#');
}

TEST(uuid4_has_its_version_and_does_not_repeat) {
    snowmint_uuid uuids[1000];
    char text[SNOWMINT_UUID_TEXT_SIZE];
    for (size_t i = 0; i < LENGTH(uuids); i++) OK(snowmint_uuid4(&uuids[i]));
    CHECK(all_distinct(uuids, LENGTH(uuids), sizeof *uuids));
    OK(snowmint_uuid4_text(text));
    CHECK(text[14] == '4' && text_of(uuids[0])[14] == '4');
}

TEST(backfill_leaves_live_uuids_in_the_present) {
    snowmint_uuid uuid;
    uint64_t start_ms = (uint64_t)time(NULL) * 1000;
    OK(snowmint_uuid7_at(T, &uuid));
    EQUAL(time_of(uuid), T);
    OK(snowmint_uuid7(&uuid));
    CHECK(time_of(uuid) + 1000 >= start_ms);
}

TEST(a_million_uuids_on_a_frozen_clock_keep_its_time_and_increase) {
    snowmint_uuid previous = {{0}}, uuid;
    snowmint_uuid7_generator *uuids;
    OK(snowmint_uuid7_generator_new(&manual_clock, &uuids));
    for (int i = 0; i < 1000000; i++, previous = uuid) {
        OK(snowmint_uuid7_generator_next(uuids, &uuid));
        CHECK(is_below(previous, uuid));
        EQUAL(time_of(uuid), T);
    }
    snowmint_uuid7_generator_free(uuids);
}

TEST(one_reading_in_the_future_does_not_date_later_uuids) {
    snowmint_uuid7_generator *uuids;
    snowmint_uuid uuid;
    OK(snowmint_uuid7_generator_new(&manual_clock, &uuids));
    manual_ms = T + UINT64_C(30) * 365 * 86400000;
    OK(snowmint_uuid7_generator_next(uuids, &uuid));
    EQUAL(time_of(uuid), manual_ms);
    manual_ms = T;
    OK(snowmint_uuid7_generator_next(uuids, &uuid));
    EQUAL(time_of(uuid), T);
    snowmint_uuid7_generator_free(uuids);
}

TEST(a_clock_that_reads_seconds_is_an_error) {
    snowmint_uuid7_generator *uuids;
    OK(snowmint_uuid7_generator_new(&manual_clock, &uuids));
    manual_ms = T / 1000;
    FAILS(snowmint_uuid7_generator_next(uuids, &(snowmint_uuid){{0}}), SNOWMINT_INVALID_ARGUMENT,
          "seconds");
    snowmint_uuid7_generator_free(uuids);
}

// qemu does not let a program filter its system calls.
#ifndef UNDER_QEMU
// From here on, this process can neither call `getrandom` nor open /dev/urandom.
static void give_up_randomness(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_open // musl prefers it.
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_open, 2, 0),
#endif
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrandom, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {.len = LENGTH(rules), .filter = rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    CHECK(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter) == 0);
}

TEST(without_secure_randomness_there_is_no_uuid) {
    snowmint_uuid uuid;
    give_up_randomness();
    GIVES(snowmint_uuid7(&uuid), SNOWMINT_ENTROPY_UNAVAILABLE);
    GIVES(snowmint_uuid7_at(T, &uuid), SNOWMINT_ENTROPY_UNAVAILABLE);
    GIVES(snowmint_uuid4(&uuid), SNOWMINT_ENTROPY_UNAVAILABLE);
}
#endif
