// What tests/vectors.json leaves out about IDs as text, as bytes and in columns.
#include "harness.h"

#define TYPEID "order_01fwhe4ydgfk1shh6w1g60eecf"
#define ULID "01FWHE4YDGFK1SHH6W1G60EECF"
#define TSID "0000000000010"

TEST(new_typeids_increase_and_hold_a_uuid7) {
    char last[SNOWMINT_ID_TEXT_SIZE] = "", text[SNOWMINT_ID_TEXT_SIZE];
    for (int i = 0; i < 1000; i++, strcpy(last, text)) {
        snowmint_uuid uuid;
        OK(snowmint_typeid("user", NULL, text, sizeof text));
        CHECK(strcmp(text, last) > 0);
        OK(snowmint_parse_typeid(text, "user", &uuid));
        CHECK(time_of(uuid) > T);
    }
}

TEST(the_longest_typeid_just_fits_and_is_never_cut) {
    char prefix[64] = "", text[SNOWMINT_ID_TEXT_SIZE] = "untouched";
    memset(prefix, 'z', sizeof prefix - 1);
    FAILS(snowmint_typeid(prefix, NULL, text, sizeof text - 1), SNOWMINT_INVALID_ARGUMENT, "91");
    SAME_TEXT(text, "untouched");
    OK(snowmint_typeid(prefix, NULL, text, sizeof text));
    EQUAL(strlen(text), sizeof text - 1);
}

TEST(base32_of_the_other_kind_names_the_function_that_reads_it) {
    snowmint_uuid uuid;
    uint64_t id;
    FAILS(snowmint_from_base32(ULID, &id), SNOWMINT_INVALID_ID, "snowmint_uuid_from_base32");
    FAILS(snowmint_uuid_from_base32(TSID, &uuid), SNOWMINT_INVALID_ID, "snowmint_from_base32");
}

TEST(a_key_that_is_missing_never_gives_a_codec_without_one) {
    snowmint_codec *codec;
    FAILS(snowmint_codec_new_with_key("ord", NULL, 0, &codec), SNOWMINT_INVALID_ARGUMENT, "key");
    CHECK(codec == NULL);
}

TEST(the_bytes_of_a_binary_column_are_read) {
    uint64_t number;
    OK(snowmint_id_from_bytes("\x80\0\0\0\0\0\0\x01", 8, &number));
    EQUAL(number, UINT64_C(0x8000000000000001));
    FAILS(snowmint_id_from_bytes("1234567", 7, &number), SNOWMINT_INVALID_ID, "has 7");
    snowmint_uuid version_6;
    memcpy(version_6.bytes, "\x1e\xc9\x41\x4c\x23\x2a\x6b\x00\xb3\xc8\x9f\x6b\xde\xce\xd8\x46", 16);
    OK(snowmint_uuid_timestamp_ms(&version_6, &number));
    EQUAL(number, 1645557742000);
}

TEST(a_column_may_be_replaced_by_its_times) {
    static uint64_t column[5000];
    for (size_t i = 0; i < LENGTH(column); i++) OK(snowmint_compose(T + i, 1, 2, NULL, &column[i]));
    OK(snowmint_timestamps_ms(column, LENGTH(column), NULL, column));
    for (size_t i = 0; i < LENGTH(column); i++) EQUAL(column[i], T + i);
    OK(snowmint_timestamps_ms(NULL, 0, NULL, NULL));
    FAILS(snowmint_timestamps_ms(column, (size_t)-1, NULL, column), SNOWMINT_INVALID_ARGUMENT,
          "negative");
}

TEST(null_in_a_call_about_forms_is_an_error) {
    snowmint_decoded decoded = {.size = sizeof decoded};
    char text[SNOWMINT_ID_TEXT_SIZE];
    snowmint_codec *codec;
    snowmint_uuid uuid;
    uint64_t id = 0;
    OK(snowmint_uuid7(&uuid));
    REFUSES_NULL("prefix", snowmint_typeid(NULL, &uuid, text, sizeof text));
    REFUSES_NULL("out", snowmint_typeid("user", &uuid, NULL, sizeof text));
    REFUSES_NULL("text", snowmint_parse_typeid(NULL, NULL, &uuid));
    REFUSES_NULL("out", snowmint_parse_typeid(TYPEID, NULL, NULL));
    REFUSES_NULL("out", snowmint_to_base32(1, NULL, sizeof text));
    REFUSES_NULL("text", snowmint_from_base32(NULL, &id));
    REFUSES_NULL("out", snowmint_from_base32(TSID, NULL));
    REFUSES_NULL("uuid", snowmint_uuid_to_base32(NULL, text, sizeof text));
    REFUSES_NULL("text", snowmint_uuid_from_base32(NULL, &uuid));
    REFUSES_NULL("out", snowmint_uuid_from_base32(ULID, NULL));
    REFUSES_NULL("uuid", snowmint_uuid_timestamp_ms(NULL, &id));
    REFUSES_NULL("out", snowmint_uuid_timestamp_ms(&uuid, NULL));
    REFUSES_NULL("text", snowmint_uuid_text_timestamp_ms(NULL, &id));
    REFUSES_NULL("bytes", snowmint_decode_bytes(NULL, 8, NULL, &decoded));
    REFUSES_NULL("bytes", snowmint_id_from_bytes(NULL, 8, &id));
    REFUSES_NULL("ids", snowmint_timestamps_ms(NULL, 1, NULL, &id));
    REFUSES_NULL("out", snowmint_timestamps_ms(&id, 1, NULL, NULL));
    REFUSES_NULL("prefix", snowmint_codec_new(NULL, &codec));
    REFUSES_NULL("key", snowmint_codec_new_with_key("ord", NULL, SNOWMINT_KEY_SIZE, &codec));
    REFUSES_NULL("out", snowmint_codec_new("ord", NULL));
    OK(snowmint_codec_new("ord", &codec));
    REFUSES_NULL("codec", snowmint_codec_encode(NULL, 1, text, sizeof text));
    REFUSES_NULL("codec", snowmint_codec_decode(NULL, "ord_" TSID, &id));
    REFUSES_NULL("text", snowmint_codec_decode(codec, NULL, &id));
    snowmint_codec_free(NULL);
    snowmint_codec_free(codec);
}
