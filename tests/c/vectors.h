// What the tests that xtask generates from tests/vectors.json are written in.
#include "harness.h"

// The outputs of the case that is running.
static struct {
    snowmint_decoded decoded;
    snowmint_snowflake *ids;
    snowmint_status status;
    snowmint_uuid uuids[2];
    uint64_t numbers[2], time_ms;
    char spec[256];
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
static snowmint_status under_key(const char *hex, cipher_call *call, uint64_t id) {
    uint8_t key[64];
    size_t size = strlen(hex) / 2;
    CHECK(size <= sizeof key);
    for (size_t i = 0; i < size; i++) CHECK(sscanf(&hex[2 * i], "%2hhx", &key[i]) == 1);
    snowmint_cipher *cipher;
    snowmint_status status = snowmint_cipher_new(key, size, NULL, 0, &cipher);
    if (status == SNOWMINT_OK) status = call(cipher, id, &got.numbers[0]);
    snowmint_cipher_free(cipher);
    return status;
}

static const snowmint_clock *clock_at(uint64_t now_ms) {
    STORE(manual_ms, now_ms);
    return &manual_clock;
}

// Gives the status of the last of `count` calls.
static snowmint_status mint_at(uint64_t now_ms, int count) {
    clock_at(now_ms);
    while (--count > 0) next_id(got.ids);
    return snowmint_snowflake_next(got.ids, &got.numbers[0]);
}
