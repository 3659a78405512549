// Minting, options and stats, on one thread and on many.
#include "harness.h"

#include <pthread.h>

enum { THREADS = 8, IDS_EACH = 50000, TICK_IDS = 4096 };

TEST(a_batch_increases_across_ticks_and_is_counted) {
    static uint64_t batch[3 * TICK_IDS];
    snowmint_snowflake *ids = open_ids("local", OPTIONS(LONG_LEASE));
    uint64_t first = next_id(ids);
    OK(snowmint_snowflake_fill(ids, batch, LENGTH(batch)));
    for (size_t i = 0; i < LENGTH(batch); i++) CHECK(batch[i] > (i ? batch[i - 1] : first));

    snowmint_stats stats = stats_of(ids);
    CHECK(stats.healthy && stats.worker.is_set);
    EQUAL(stats.worker.value, fields_of(first).worker.value);
    EQUAL(stats.ids, LENGTH(batch) + 1);
    CHECK(strstr(stats.leaser, "/pool"));
    CHECK(stats.lease_remaining_ms > 0 && stats.lease_remaining_ms < stats.layout_remaining_ms);
    snowmint_snowflake_free(ids);
}

TEST(try_next_gives_nothing_in_a_full_tick) {
    uint64_t batch[TICK_IDS], id = 0;
    snowmint_snowflake *ids = open_ids("fixed:7", OPTIONS(.clock = &manual_clock));
    OK(snowmint_snowflake_fill(ids, batch, TICK_IDS));
    GIVES(snowmint_snowflake_try_next(ids, &id), SNOWMINT_NOTHING);
    EQUAL(id, 0);
    STORE(manual_ms, T + 1);
    OK(snowmint_snowflake_try_next(ids, &id));
    EQUAL(fields_of(id).timestamp_ms, T + 1);
    snowmint_snowflake_free(ids);
}

TEST(a_generator_runs_ahead_of_its_clock_as_far_as_it_may) {
    uint64_t batch[3 * TICK_IDS], id;
    snowmint_snowflake *ids = open_ids("local", OPTIONS(MANUAL_TIME, LONG_LEASE, .max_ahead_ms = 2));
    OK(snowmint_snowflake_fill(ids, batch, LENGTH(batch)));
    EQUAL(fields_of(batch[LENGTH(batch) - 1]).timestamp_ms, T + 2);
    GIVES(snowmint_snowflake_try_next(ids, &id), SNOWMINT_NOTHING);
    EQUAL(stats_of(ids).ahead_ms, 2);
    snowmint_snowflake_free(ids);
    FAILS(snowmint_snowflake_open("fixed:7", OPTIONS(.max_ahead_ms = 2), &ids),
          SNOWMINT_INVALID_ARGUMENT, "max_ahead_ms");
}

TEST(options_that_end_before_max_ahead_ms_leave_it_off) {
    snowmint_options options = {.size = offsetof(snowmint_options, max_ahead_ms), .max_ahead_ms = 2};
    snowmint_snowflake_free(open_ids("fixed:7", &options));
}

TEST(each_count_arrives_in_its_own_field) {
    uint64_t batch[TICK_IDS], id;
    snowmint_snowflake *ids = open_ids("fixed:7", OPTIONS(.clock = &manual_clock));
    OK(snowmint_snowflake_fill(ids, batch, TICK_IDS));
    for (int i = 0; i < 3; i++) GIVES(snowmint_snowflake_try_next(ids, &id), SNOWMINT_NOTHING);
    STORE(manual_ms, T + 2);
    next_id(ids);
    STORE(manual_ms, T + 1);
    next_id(ids);
    STORE(manual_ms, T - 1000);
    for (int i = 0; i < 2; i++)
        GIVES(snowmint_snowflake_next(ids, &id), SNOWMINT_CLOCK_MOVED_BACKWARDS);

    snowmint_stats stats = stats_of(ids);
    SAME_TEXT(stats.leaser, "fixed:7");
    EQUAL(stats.ids, TICK_IDS + 2);
    EQUAL(stats.sequence_waits, 3);
    EQUAL(stats.clock_steps, 1);
    EQUAL(stats.clock_errors, 2);
    snowmint_snowflake_free(ids);
}

TEST(a_random_sequence_start_spreads_quiet_ticks_over_shards) {
    enum { SHARDS = 16, SHARE = 1000 };
    int hits[SHARDS] = {0};
    snowmint_snowflake *ids =
        open_ids("fixed:7", OPTIONS(.clock = &manual_clock, .random_sequence_start = true));
    for (int tick = 0; tick < SHARDS * SHARE; tick++) {
        INCREMENT(manual_ms);
        hits[next_id(ids) % SHARDS]++;
        next_id(ids);
    }
    // Eight standard deviations.
    for (int shard = 0; shard < SHARDS; shard++) CHECK(abs(hits[shard] - SHARE) < SHARE / 4);
    snowmint_snowflake_free(ids);
}

TEST(a_closed_generator_mints_no_more) {
    uint64_t id;
    snowmint_snowflake *ids = open_ids("local", NULL);
    OK(snowmint_snowflake_close(ids));
    OK(snowmint_snowflake_close(ids));
    GIVES(snowmint_snowflake_next(ids, &id), SNOWMINT_CLOSED);
    GIVES(snowmint_snowflake_try_next(ids, &id), SNOWMINT_CLOSED);
    GIVES(snowmint_snowflake_fill(ids, &id, 1), SNOWMINT_CLOSED);
    CHECK(!stats_of(ids).healthy);
    snowmint_snowflake_free(ids);
}

TEST(a_full_pool_refuses_until_a_generator_is_freed) {
    snowmint_options *options = OPTIONS(.workers = "0-1", LONG_LEASE);
    snowmint_options *hasty = OPTIONS(.workers = "0-1", .acquire_timeout_ms = SNOWMINT_SOME(500));
    snowmint_snowflake *first = open_ids("local", options), *second = open_ids("local", options);
    snowmint_snowflake *third;
    EQUAL(stats_of(first).worker.value + stats_of(second).worker.value, 1);
    GIVES(snowmint_snowflake_open("local", hasty, &third), SNOWMINT_NO_FREE_WORKER);
    snowmint_snowflake_free(first);
    snowmint_snowflake_free(open_ids("local", options));
    snowmint_snowflake_free(second);
}

TEST(a_generator_for_each_call_gives_increasing_ids) {
    uint64_t previous = 0;
    for (int round = 0; round < 2000; round++) {
        snowmint_snowflake *ids = open_ids("local", OPTIONS(.workers = "3"));
        uint64_t id = next_id(ids);
        CHECK(id > previous);
        previous = id;
        snowmint_snowflake_free(ids);
    }
}

TEST(datacenter_zero_is_not_taken_for_unset) {
    snowmint_snowflake *ids;
    GIVES(snowmint_snowflake_open("fixed:32", OPTIONS(.datacenter = SNOWMINT_SOME(0)), &ids),
          SNOWMINT_INVALID_ARGUMENT);
    snowmint_snowflake_free(open_ids("fixed:32", OPTIONS(.lazy = false)));
}

TEST(a_clock_step_of_zero_is_not_taken_for_unset) {
    snowmint_snowflake *ids =
        open_ids("fixed:7", OPTIONS(.clock = &manual_clock, .max_clock_step_ms = SNOWMINT_SOME(0)));
    uint64_t id = next_id(ids);
    STORE(manual_ms, T - 1);
    GIVES(snowmint_snowflake_next(ids, &id), SNOWMINT_CLOCK_MOVED_BACKWARDS);
    EQUAL(stats_of(ids).clock_errors, 1);
    snowmint_snowflake_free(ids);
}

TEST(a_clock_skew_of_zero_turns_the_check_off) {
    snowmint_options *options = OPTIONS(.clock = &manual_clock);
    snowmint_snowflake *ids;
    GIVES(snowmint_snowflake_open("local", options, &ids), SNOWMINT_CLOCK_SKEW);
    options->max_clock_skew_ms = SNOWMINT_SOME(0);
    snowmint_snowflake_free(open_ids("local", options));
}

TEST(a_value_that_is_not_marked_as_set_is_an_error) {
    snowmint_snowflake *ids;
    FAILS(snowmint_snowflake_open("local", OPTIONS(.lease_ttl_ms.value = 5000), &ids),
          SNOWMINT_INVALID_ARGUMENT, "SNOWMINT_SOME(5000)");
}

TEST(a_lazy_generator_leases_on_first_use) {
    snowmint_snowflake *ids = open_ids("local", OPTIONS(.lazy = true));
    CHECK(!stats_of(ids).worker.is_set);
    next_id(ids);
    CHECK(stats_of(ids).worker.is_set);
    snowmint_snowflake_free(ids);
}

TEST(a_namespace_keeps_its_layout) {
    snowmint_snowflake *ids;
    snowmint_snowflake_free(open_ids("local", NULL));
    GIVES(snowmint_snowflake_open("local", OPTIONS(.layout = "twitter"), &ids),
          SNOWMINT_LAYOUT_MISMATCH);
    snowmint_snowflake_free(open_ids("local", OPTIONS(.layout = "twitter", .namespace_ = "posts")));
}

TEST(decoded_text_gives_a_snowflakes_number) {
    snowmint_decoded decoded = {.size = sizeof decoded};
    OK(snowmint_decode_text(" 8388636672\n", NULL, &decoded));
    CHECK(decoded.id.is_set);
    EQUAL(decoded.id.value, 8388636672);
    OK(snowmint_decode_text("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", NULL, &decoded));
    CHECK(!decoded.id.is_set);
}

static snowmint_snowflake *shared_ids;

static void on_all_threads(void *(*work)(void *), uint64_t *outputs, size_t each,
                           void (*meanwhile)(void)) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, work, outputs + i * each) == 0);
    }
    if (meanwhile) meanwhile();
    for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static void *mint_many(void *output) {
    uint64_t *minted = output;
    for (size_t i = 0; i < IDS_EACH; i++) {
        minted[i] = next_id(shared_ids);
        CHECK(i == 0 || minted[i] > minted[i - 1]);
    }
    return NULL;
}

TEST(threads_share_a_generator_without_repeats_or_clock_errors) {
    static uint64_t minted[THREADS * IDS_EACH];
    shared_ids = open_ids("local", NULL);
    on_all_threads(mint_many, minted, IDS_EACH, NULL);
    CHECK(all_distinct(minted, LENGTH(minted), sizeof *minted));
    EQUAL(stats_of(shared_ids).clock_errors, 0);
    snowmint_snowflake_free(shared_ids);
}

static void *mint_until_closed(void *last_id) {
    snowmint_status status;
    while ((status = snowmint_snowflake_next(shared_ids, last_id)) == SNOWMINT_OK) continue;
    GIVES(status, SNOWMINT_CLOSED);
    return NULL;
}

static uint64_t successors_id;

static void close_and_take_over(void) {
    WAIT_UNTIL(stats_of(shared_ids).ids > IDS_EACH);
    OK(snowmint_snowflake_close(shared_ids));
    snowmint_snowflake *successor = open_ids("local", OPTIONS(.workers = "3"));
    successors_id = next_id(successor);
    snowmint_snowflake_free(successor);
}

TEST(closing_stops_minting_threads_below_the_next_holders_ids) {
    uint64_t last_ids[THREADS] = {0};
    shared_ids = open_ids("local", OPTIONS(.workers = "3"));
    on_all_threads(mint_until_closed, last_ids, 1, close_and_take_over);
    for (size_t i = 0; i < THREADS; i++) CHECK(last_ids[i] < successors_id);
    snowmint_snowflake_free(shared_ids);
}
