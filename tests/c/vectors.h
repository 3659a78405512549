// What the tests that xtask generates from tests/vectors.json are written in.
#include "harness.h"

// The outputs of the case that is running.
static struct {
    snowmint_decoded decoded;
    snowmint_snowflake *ids;
    snowmint_status status;
    snowmint_uuid uuids[2];
    uint64_t numbers[8], time_ms;
    char text[256];
} got = {.decoded.size = sizeof(snowmint_decoded)};

#define HOLDS(optional, expected) (CHECK((optional).is_set), EQUAL((optional).value, expected))
#define UUID_STARTS(uuid, start) CHECK(strncmp(text_of(uuid), start, strlen(start)) == 0)

// Calls `function` with a time given as text. The status is that of the first call to fail.
#define CALL_AT(time, function, ...)                                                               \
    ((got.status = snowmint_time_parse(time, &got.time_ms)) != SNOWMINT_OK                         \
         ? got.status                                                                              \
         : function(got.time_ms, __VA_ARGS__))

static const snowmint_uuid *parsed_uuid(const char *text) {
    OK(snowmint_uuid_parse(text, &got.uuids[0]));
    return &got.uuids[0];
}

typedef snowmint_status cipher_call(const snowmint_cipher *cipher, uint64_t id, uint64_t *out);

// The status is that of the first call to fail.
static snowmint_status under_key(const uint8_t *key, size_t size, cipher_call *call, uint64_t id) {
    snowmint_cipher *cipher;
    snowmint_status status = snowmint_cipher_new(key, size, NULL, 0, &cipher);
    if (status == SNOWMINT_OK) status = call(cipher, id, &got.numbers[0]);
    snowmint_cipher_free(cipher);
    return status;
}

// Decodes `text`, or if that is NULL encodes `id`. `key` may be NULL.
static snowmint_status through_codec(const char *prefix, const uint8_t *key, size_t size,
                                     uint64_t id, const char *text) {
    snowmint_codec *codec;
    snowmint_status status = key ? snowmint_codec_new_with_key(prefix, key, size, &codec)
                                 : snowmint_codec_new(prefix, &codec);
    if (status == SNOWMINT_OK) {
        status = text ? snowmint_codec_decode(codec, text, got.numbers)
                      : snowmint_codec_encode(codec, id, got.text, sizeof got.text);
    }
    snowmint_codec_free(codec);
    return status;
}

static const snowmint_clock *clock_at(uint64_t now_ms) {
    STORE(manual_ms, now_ms);
    return &manual_clock;
}

// Gives the status of the last of `count` calls. `shard` may be NULL.
static snowmint_status mint_at(uint64_t now_ms, int count, const uint64_t *shard) {
    clock_at(now_ms);
    for (;;) {
        snowmint_status status =
            shard ? snowmint_snowflake_next_in_shard(got.ids, *shard, got.numbers)
                  : snowmint_snowflake_next(got.ids, got.numbers);
        if (--count == 0) return status;
        OK(status);
    }
}
