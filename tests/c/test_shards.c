// What tests/vectors.json leaves out about a layout that has a shard.
#include "harness.h"

#define SHARDED "worker=8,sequence=8,shard=6"

enum { SHARDS = 64, TICK_IDS = 256 };

TEST(ids_increase_across_shards_and_ticks) {
    uint64_t last = 0, batch[TICK_IDS + 2];
    snowmint_snowflake *ids = open_ids("local", OPTIONS(.layout = SHARDED, LONG_LEASE));
    for (uint64_t shard = SHARDS; shard-- > 0;) {
        OK(snowmint_snowflake_next_in_shard(ids, shard, &batch[0]));
        OK(snowmint_snowflake_fill_in_shard(ids, shard, &batch[1], LENGTH(batch) - 1));
        for (size_t i = 0; i < LENGTH(batch); last = batch[i++]) {
            CHECK(batch[i] > last);
            EQUAL(batch[i] % SHARDS, shard);
        }
    }
    snowmint_snowflake_free(ids);
}

TEST(try_next_in_a_shard_gives_nothing_in_a_full_tick) {
    uint64_t batch[TICK_IDS - 1], id;
    snowmint_snowflake *ids =
        open_ids("fixed:7", OPTIONS(.layout = SHARDED, .clock = &manual_clock));
    OK(snowmint_snowflake_fill_in_shard(ids, 1, batch, LENGTH(batch)));
    OK(snowmint_snowflake_try_next_in_shard(ids, 5, &id));
    EQUAL(id % SHARDS, 5);
    GIVES(snowmint_snowflake_try_next_in_shard(ids, 6, &id), SNOWMINT_NOTHING);
    snowmint_snowflake_free(ids);
}

TEST(no_call_mints_without_a_shard_once_a_tick_has_begun) {
    uint64_t id;
    snowmint_snowflake *ids = open_ids("fixed:7", OPTIONS(.layout = SHARDED));
    for (int round = 0; round < 100; round++) {
        OK(snowmint_snowflake_next_in_shard(ids, 5, &id));
        FAILS(snowmint_snowflake_next(ids, &id), SNOWMINT_INVALID_ARGUMENT, "shard");
        FAILS(snowmint_snowflake_try_next(ids, &id), SNOWMINT_INVALID_ARGUMENT, "shard");
        FAILS(snowmint_snowflake_fill(ids, &id, 1), SNOWMINT_INVALID_ARGUMENT, "shard");
    }
    snowmint_snowflake_free(ids);
}

TEST(a_generator_gives_its_layout_and_decodes_with_it) {
    char own[256], expected[256];
    uint64_t id;
    snowmint_decoded decoded = {.size = sizeof decoded};
    snowmint_snowflake *ids = open_ids("fixed:7", OPTIONS(.layout = SHARDED));
    OK(snowmint_snowflake_layout(ids, own, sizeof own));
    OK(snowmint_layout_spec(SHARDED, expected, sizeof expected));
    SAME_TEXT(own, expected);
    OK(snowmint_snowflake_next_in_shard(ids, 5, &id));
    OK(snowmint_snowflake_decode(ids, id, &decoded));
    CHECK(decoded.shard.is_set && decoded.shard.value == 5 && decoded.worker.value == 7);
    snowmint_snowflake_free(ids);
}

TEST(a_program_from_before_shards_is_not_overrun) {
    snowmint_decoded decoded = {.size = offsetof(snowmint_decoded, shard), .shard.value = 42};
    OK(snowmint_decode(59069222092914885, SHARDED, &decoded));
    EQUAL(decoded.timestamp_ms, T);
    EQUAL(decoded.shard.value, 42);
}

TEST(null_in_a_call_about_shards_is_an_error) {
    snowmint_snowflake *ids = open_ids("fixed:7", OPTIONS(.layout = SHARDED));
    snowmint_decoded decoded = {.size = sizeof decoded};
    char spec[256];
    uint64_t id;
    REFUSES_NULL("ids", snowmint_snowflake_next_in_shard(NULL, 5, &id));
    REFUSES_NULL("out", snowmint_snowflake_next_in_shard(ids, 5, NULL));
    REFUSES_NULL("ids", snowmint_snowflake_try_next_in_shard(NULL, 5, &id));
    REFUSES_NULL("out", snowmint_snowflake_try_next_in_shard(ids, 5, NULL));
    REFUSES_NULL("ids", snowmint_snowflake_fill_in_shard(NULL, 5, &id, 1));
    REFUSES_NULL("out", snowmint_snowflake_fill_in_shard(ids, 5, NULL, 1));
    REFUSES_NULL("ids", snowmint_snowflake_decode(NULL, 1, &decoded));
    REFUSES_NULL("out", snowmint_snowflake_decode(ids, 1, NULL));
    REFUSES_NULL("ids", snowmint_snowflake_layout(NULL, spec, sizeof spec));
    REFUSES_NULL("out", snowmint_snowflake_layout(ids, NULL, sizeof spec));
    REFUSES_NULL("out", snowmint_compose_in_shard(T, 0, 0, 0, SHARDED, NULL));
    EQUAL(stats_of(ids).ids, 0);
    snowmint_snowflake_free(ids);
}
