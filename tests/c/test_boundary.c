// The rules that open the header: NULL, statuses, the last error and the growth of structs.
#include "harness.h"

#include <pthread.h>
#include <unistd.h>

TEST(null_in_a_snowflake_call_is_an_error) {
    snowmint_snowflake *ids = open_ids("fixed:7", NULL), *other;
    snowmint_stats stats = {.size = sizeof stats};
    uint64_t id;
    REFUSES_NULL("leaser", snowmint_snowflake_open(NULL, NULL, &other));
    REFUSES_NULL("out", snowmint_snowflake_open("local", NULL, NULL));
    REFUSES_NULL("leaser", snowmint_snowflake_open_with_leaser(NULL, NULL, &other));
    REFUSES_NULL("ids", snowmint_snowflake_next(NULL, &id));
    REFUSES_NULL("out", snowmint_snowflake_next(ids, NULL));
    REFUSES_NULL("ids", snowmint_snowflake_try_next(NULL, &id));
    REFUSES_NULL("out", snowmint_snowflake_try_next(ids, NULL));
    REFUSES_NULL("ids", snowmint_snowflake_fill(NULL, &id, 1));
    REFUSES_NULL("out", snowmint_snowflake_fill(ids, NULL, 1));
    REFUSES_NULL("ids", snowmint_snowflake_stats(NULL, &stats));
    REFUSES_NULL("out", snowmint_snowflake_stats(ids, NULL));
    REFUSES_NULL("ids", snowmint_snowflake_close(NULL));
    EQUAL(stats_of(ids).ids, 0);
    OK(snowmint_snowflake_fill(ids, NULL, 0));
    snowmint_snowflake_free(NULL);
    snowmint_snowflake_free(ids);
}

TEST(null_in_a_counter_call_is_an_error) {
    snowmint_blocks *blocks;
    uint64_t number;
    REFUSES_NULL("store", snowmint_blocks_open(NULL, "tickets", NULL, &blocks));
    REFUSES_NULL("name", snowmint_blocks_open("local", NULL, NULL, &blocks));
    REFUSES_NULL("out", snowmint_blocks_open("local", "tickets", NULL, NULL));
    OK(snowmint_blocks_open("local", "tickets", NULL, &blocks));
    REFUSES_NULL("blocks", snowmint_blocks_next(NULL, &number));
    REFUSES_NULL("out", snowmint_blocks_next(blocks, NULL));
    REFUSES_NULL("blocks", snowmint_blocks_try_next(NULL, &number));
    REFUSES_NULL("out", snowmint_blocks_try_next(blocks, NULL));
    REFUSES_NULL("blocks", snowmint_blocks_fill(NULL, &number, 1));
    REFUSES_NULL("out", snowmint_blocks_fill(blocks, NULL, 1));
    REFUSES_NULL("blocks", snowmint_blocks_close(NULL));
    OK(snowmint_blocks_fill(blocks, NULL, 0));
    OK(snowmint_blocks_next(blocks, &number));
    EQUAL(number, 1);
    snowmint_blocks_free(NULL);
    snowmint_blocks_free(blocks);
}

TEST(null_in_a_cipher_call_is_an_error) {
    const uint8_t key[SNOWMINT_KEY_SIZE] = {1};
    snowmint_cipher *cipher;
    uint64_t id;
    REFUSES_NULL("key", snowmint_cipher_new(NULL, sizeof key, NULL, 0, &cipher));
    REFUSES_NULL("tweak", snowmint_cipher_new(key, sizeof key, NULL, 1, &cipher));
    REFUSES_NULL("out", snowmint_cipher_new(key, sizeof key, NULL, 0, NULL));
    OK(snowmint_cipher_new(key, sizeof key, NULL, 0, &cipher));
    REFUSES_NULL("cipher", snowmint_cipher_encrypt(NULL, 1, &id));
    REFUSES_NULL("out", snowmint_cipher_encrypt(cipher, 1, NULL));
    REFUSES_NULL("cipher", snowmint_cipher_decrypt(NULL, 1, &id));
    REFUSES_NULL("out", snowmint_cipher_decrypt(cipher, 1, NULL));
    REFUSES_NULL("out", snowmint_scatter(1, NULL));
    snowmint_cipher_free(NULL);
    snowmint_cipher_free(cipher);
}

TEST(null_in_a_uuid_call_is_an_error) {
    snowmint_uuid7_generator *uuids;
    snowmint_uuid uuid;
    char text[SNOWMINT_UUID_TEXT_SIZE];
    uint64_t ms;
    OK(snowmint_uuid7(&uuid));
    REFUSES_NULL("out", snowmint_uuid7(NULL));
    REFUSES_NULL("out", snowmint_uuid7_text(NULL));
    REFUSES_NULL("out", snowmint_uuid7_fill(NULL, 1));
    REFUSES_NULL("out", snowmint_uuid7_at(T, NULL));
    REFUSES_NULL("uuid", snowmint_uuid7_timestamp_ms(NULL, &ms));
    REFUSES_NULL("out", snowmint_uuid7_timestamp_ms(&uuid, NULL));
    REFUSES_NULL("least", snowmint_uuid7_bounds(T, NULL, &uuid));
    REFUSES_NULL("greatest", snowmint_uuid7_bounds(T, &uuid, NULL));
    REFUSES_NULL("out", snowmint_uuid4(NULL));
    REFUSES_NULL("out", snowmint_uuid4_text(NULL));
    REFUSES_NULL("uuid", snowmint_uuid_format(NULL, text));
    REFUSES_NULL("out", snowmint_uuid_format(&uuid, NULL));
    REFUSES_NULL("text", snowmint_uuid_parse(NULL, &uuid));
    REFUSES_NULL("out", snowmint_uuid_parse(text_of(uuid), NULL));
    REFUSES_NULL("out", snowmint_uuid7_generator_new(NULL, NULL));
    REFUSES_NULL("clock->now_ms", snowmint_uuid7_generator_new(
                                      &(snowmint_clock){.size = sizeof(snowmint_clock)}, &uuids));
    OK(snowmint_uuid7_generator_new(NULL, &uuids));
    REFUSES_NULL("uuids", snowmint_uuid7_generator_next(NULL, &uuid));
    REFUSES_NULL("out", snowmint_uuid7_generator_next(uuids, NULL));
    OK(snowmint_uuid7_fill(NULL, 0));
    snowmint_uuid7_generator_free(NULL);
    snowmint_uuid7_generator_free(uuids);
}

TEST(null_in_any_other_call_is_an_error) {
    snowmint_decoded decoded = {.size = sizeof decoded};
    uint64_t number;
    REFUSES_NULL("out", snowmint_decode(1, NULL, NULL));
    REFUSES_NULL("text", snowmint_decode_text(NULL, NULL, &decoded));
    REFUSES_NULL("out", snowmint_decode_text("1", NULL, NULL));
    REFUSES_NULL("out", snowmint_compose(T, 0, 0, NULL, NULL));
    REFUSES_NULL("least", snowmint_bounds(T, NULL, NULL, &number));
    REFUSES_NULL("greatest", snowmint_bounds(T, NULL, &number, NULL));
    REFUSES_NULL("out", snowmint_layout_spec(NULL, NULL, 256));
    REFUSES_NULL("text", snowmint_time_parse(NULL, &number));
    REFUSES_NULL("out", snowmint_time_parse("2025-01-01", NULL));
    REFUSES_NULL("message", snowmint_fail(SNOWMINT_CLOSED, NULL));
}

TEST(a_negative_count_is_an_error) {
    snowmint_uuid uuid;
    FAILS(snowmint_uuid7_fill(&uuid, (size_t)-1), SNOWMINT_INVALID_ARGUMENT, "negative");
}

TEST(text_that_is_not_utf8_is_an_error) {
    snowmint_snowflake *ids;
    FAILS(snowmint_snowflake_open("local", OPTIONS(.namespace_ = "caf\xe9"), &ids),
          SNOWMINT_INVALID_ARGUMENT, "UTF-8");
}

TEST(a_failed_call_leaves_its_output_alone_but_clears_a_handle) {
    uint64_t id = 42;
    GIVES(snowmint_compose(T, 1024, 0, NULL, &id), SNOWMINT_INVALID_ARGUMENT);
    EQUAL(id, 42);
    snowmint_snowflake *ids = (snowmint_snowflake *)&id;
    GIVES(snowmint_snowflake_open("locl", NULL, &ids), SNOWMINT_INVALID_ARGUMENT);
    CHECK(ids == NULL);
}

TEST(a_spec_is_written_only_where_it_fits) {
    char spec[256], tight[256] = "untouched";
    OK(snowmint_layout_spec(NULL, spec, sizeof spec));
    FAILS(snowmint_layout_spec(NULL, tight, strlen(spec)), SNOWMINT_INVALID_ARGUMENT, "capacity");
    SAME_TEXT(tight, "untouched");
    OK(snowmint_layout_spec(NULL, tight, strlen(spec) + 1));
    SAME_TEXT(tight, spec);
}

TEST(status_numbers_never_change) {
    const char *names[] = {
        "ok",
        "invalid_argument",
        "invalid_id",
        "clock_moved_backwards",
        "clock_skew",
        "sequence_exhausted",
        "time_exhausted",
        "no_free_worker",
        "lease_expired",
        "layout_mismatch",
        "store_unavailable",
        "store_denied",
        "store_unsafe",
        "store_corrupt",
        "counter_exhausted",
        "forked",
        "closed",
        "unsupported",
        "entropy_unavailable",
        "internal",
    };
    for (snowmint_status status = 0; status < (snowmint_status)LENGTH(names); status++) {
        SAME_TEXT(snowmint_status_name(status), names[status]);
        if (status == SNOWMINT_OK) continue;
        char message[64];
        snprintf(message, sizeof message, "%s: why", names[status]);
        CHECK(snowmint_fail(status, "why") == status);
        SAME_TEXT(snowmint_last_error(), message);
    }
    SAME_TEXT(snowmint_status_name(-1000), "nothing");
    SAME_TEXT(snowmint_status_name(1000), "unknown");
}

static void *fail_on_this_thread(void *unused) {
    SAME_TEXT(snowmint_last_error(), "");
    REFUSES_NULL("out", snowmint_uuid7(NULL));
    return unused;
}

TEST(the_last_error_belongs_to_its_thread_and_outlasts_a_success) {
    snowmint_fail(SNOWMINT_CLOSED, "mine");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_on_this_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    OK(snowmint_uuid7(&(snowmint_uuid){{0}}));
    SAME_TEXT(snowmint_last_error(), "closed: mine");
}

TEST(a_very_long_message_is_cut_between_characters) {
    char message[8001] = "";
    while (strlen(message) < sizeof message - 1) strcat(message, "\xc3\xa9");
    GIVES(snowmint_fail(SNOWMINT_CLOSED, message), SNOWMINT_CLOSED);
    size_t length = strlen(snowmint_last_error());
    CHECK(length > 1000);
    SAME_TEXT(snowmint_last_error() + length - 2, "\xc3\xa9");
}

static uint64_t uses;

// Touches all that the library keeps for a thread.
static void use_the_library(void) {
    snowmint_snowflake *ids = open_ids("local", NULL);
    next_id(ids);
    snowmint_snowflake_free(ids);
    OK(snowmint_uuid7(&(snowmint_uuid){{0}}));
    REFUSES_NULL("out", snowmint_uuid4(NULL));
    uses++;
}

static void use_the_library_and_succeed(void) {
    use_the_library();
    _exit(EXIT_SUCCESS);
}

TEST(the_library_works_in_an_exit_handler) {
    use_the_library();
    CHECK(atexit(use_the_library_and_succeed) == 0);
    exit(EXIT_FAILURE);
}

static void use_the_library_at_the_threads_end(void *key) {
    use_the_library();
    // Once more, after every other destructor has had its turn.
    if (uses < 3) CHECK(pthread_setspecific(*(pthread_key_t *)key, key) == 0);
}

static void *use_the_library_now_and_later(void *key) {
    use_the_library();
    CHECK(pthread_key_create(key, use_the_library_at_the_threads_end) == 0);
    CHECK(pthread_setspecific(*(pthread_key_t *)key, key) == 0);
    return NULL;
}

TEST(the_library_works_while_a_thread_ends) {
    pthread_t thread;
    pthread_key_t key;
    CHECK(pthread_create(&thread, NULL, use_the_library_now_and_later, &key) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    EQUAL(uses, 3);
}

TEST(a_size_that_was_not_set_is_an_error) {
    snowmint_snowflake *ids;
    size_t sizes[] = {0, 1, sizeof(snowmint_options) - 1, (size_t)1 << 20};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        FAILS(snowmint_snowflake_open("local", &(snowmint_options){.size = sizes[i]}, &ids),
              SNOWMINT_INVALID_ARGUMENT, "options->size");
        FAILS(snowmint_decode(1, NULL, &(snowmint_decoded){.size = sizes[i]}),
              SNOWMINT_INVALID_ARGUMENT, "out->size");
    }
}

TEST(an_older_programs_options_end_at_their_size) {
    snowmint_options options;
    memset(&options, 0xff, sizeof options);
    options.size = offsetof(snowmint_options, namespace_);
    options.layout = "worker=13,sequence=9";
    snowmint_snowflake_free(open_ids("fixed:8000", &options));
}

TEST(a_newer_programs_options_work_unless_it_sets_a_new_field) {
    struct {
        snowmint_options known;
        uint64_t added;
    } newer = {.known = {.size = sizeof newer}};
    snowmint_snowflake *ids = open_ids("fixed:7", &newer.known);
    snowmint_snowflake_free(ids);
    newer.added = 1;
    FAILS(snowmint_snowflake_open("fixed:7", &newer.known, &ids), SNOWMINT_UNSUPPORTED, "upgrade");
}

TEST(an_older_programs_output_is_not_overrun) {
    snowmint_decoded decoded = {.size = offsetof(snowmint_decoded, sequence), .sequence.value = 42};
    OK(snowmint_decode(8388636672, NULL, &decoded));
    EQUAL(decoded.size, offsetof(snowmint_decoded, sequence));
    EQUAL(decoded.worker.value, 7);
    EQUAL(decoded.sequence.value, 42);
    EQUAL(decoded.timestamp_ms, 0);
}

TEST(a_newer_programs_output_has_its_new_fields_zeroed) {
    struct {
        snowmint_decoded known;
        uint64_t added;
    } newer = {.known = {.size = sizeof newer}, .added = 42};
    OK(snowmint_decode(8388636672, NULL, &newer.known));
    EQUAL(newer.known.timestamp_ms, 1704067202000);
    EQUAL(newer.added, 0);
}

#if UINTPTR_MAX == UINT64_MAX
// Released programs have these offsets compiled in. New fields go at the end.
TEST(fields_never_move) {
    EQUAL(sizeof(snowmint_optional), 16);
    EQUAL(sizeof(snowmint_worker_range), 16);
    EQUAL(offsetof(snowmint_options, clock), 144);
    EQUAL(offsetof(snowmint_options, max_ahead_ms), 152);
    EQUAL(offsetof(snowmint_stats, layout_remaining_ms), 96);
    EQUAL(offsetof(snowmint_stats, ahead_ms), 104);
    EQUAL(offsetof(snowmint_decoded, timestamp_ms), 88);
    EQUAL(offsetof(snowmint_decoded, shard), 96);
    EQUAL(offsetof(snowmint_clock, now_ms), 24);
    EQUAL(offsetof(snowmint_leaser, name), 56);
    EQUAL(offsetof(snowmint_lease_request, max_clock_skew_ms), 56);
    EQUAL(offsetof(snowmint_lease, token), 32);
    EQUAL(SNOWMINT_TOKEN_SIZE, 1024);
}
#endif
