// snowmint for callers that the runtime moves between threads, such as Go's goroutines.
// SPDX-License-Identifier: MIT OR Apache-2.0
// Generated from snowmint.h by xtask/src/c/reentrant.rs. Do not edit.
//
// Such a caller may read snowmint_last_error() on another thread than the one that failed, and
// get another call's text. So each function of snowmint.h that can fail is here again, with `_r`
// after its name and one more argument. It sets `*error` to the failure, or else to NULL. Read
// that with snowmint_error_text, and give it to snowmint_error_free, on any thread.

#ifndef SNOWMINT_R_H
#define SNOWMINT_R_H

#include "snowmint.h"

static inline snowmint_status snowmint_snowflake_open_r(
    const char *leaser,
    const struct snowmint_options *options,
    struct snowmint_snowflake **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_open(leaser, options, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_open_with_leaser_r(
    const struct snowmint_leaser *leaser,
    const struct snowmint_options *options,
    struct snowmint_snowflake **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_open_with_leaser(leaser, options, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_next_r(
    const struct snowmint_snowflake *ids,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_next(ids, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_try_next_r(
    const struct snowmint_snowflake *ids,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_try_next(ids, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_fill_r(
    const struct snowmint_snowflake *ids,
    uint64_t *out,
    size_t count,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_fill(ids, out, count);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_next_in_shard_r(
    const struct snowmint_snowflake *ids,
    uint64_t shard,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_next_in_shard(ids, shard, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_try_next_in_shard_r(
    const struct snowmint_snowflake *ids,
    uint64_t shard,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_try_next_in_shard(ids, shard, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_fill_in_shard_r(
    const struct snowmint_snowflake *ids,
    uint64_t shard,
    uint64_t *out,
    size_t count,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_fill_in_shard(ids, shard, out, count);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_decode_r(
    const struct snowmint_snowflake *ids,
    uint64_t id,
    struct snowmint_decoded *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_decode(ids, id, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_layout_r(
    const struct snowmint_snowflake *ids,
    char *out,
    size_t capacity,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_layout(ids, out, capacity);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_stats_r(
    const struct snowmint_snowflake *ids,
    struct snowmint_stats *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_stats(ids, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_snowflake_close_r(
    const struct snowmint_snowflake *ids,
    snowmint_error **error) {
    snowmint_status status = snowmint_snowflake_close(ids);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_r(
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7(out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_text_r(
    char out[SNOWMINT_UUID_TEXT_SIZE],
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_text(out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_fill_r(
    struct snowmint_uuid *out,
    size_t count,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_fill(out, count);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_at_r(
    uint64_t timestamp_ms,
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_at(timestamp_ms, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_timestamp_ms_r(
    const struct snowmint_uuid *uuid,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_timestamp_ms(uuid, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid_timestamp_ms_r(
    const struct snowmint_uuid *uuid,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid_timestamp_ms(uuid, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid_text_timestamp_ms_r(
    const char *text,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid_text_timestamp_ms(text, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_bounds_r(
    uint64_t timestamp_ms,
    struct snowmint_uuid *least,
    struct snowmint_uuid *greatest,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_bounds(timestamp_ms, least, greatest);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid4_r(
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid4(out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid4_text_r(
    char out[SNOWMINT_UUID_TEXT_SIZE],
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid4_text(out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid_format_r(
    const struct snowmint_uuid *uuid,
    char out[SNOWMINT_UUID_TEXT_SIZE],
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid_format(uuid, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid_parse_r(
    const char *text,
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid_parse(text, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_generator_new_r(
    const struct snowmint_clock *clock,
    struct snowmint_uuid7_generator **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_generator_new(clock, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid7_generator_next_r(
    const struct snowmint_uuid7_generator *uuids,
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid7_generator_next(uuids, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_decode_r(
    uint64_t id,
    const char *layout,
    struct snowmint_decoded *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_decode(id, layout, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_decode_text_r(
    const char *text,
    const char *layout,
    struct snowmint_decoded *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_decode_text(text, layout, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_decode_bytes_r(
    const void *bytes,
    size_t size,
    const char *layout,
    struct snowmint_decoded *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_decode_bytes(bytes, size, layout, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_id_from_bytes_r(
    const void *bytes,
    size_t size,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_id_from_bytes(bytes, size, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_timestamps_ms_r(
    const uint64_t *ids,
    size_t count,
    const char *layout,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_timestamps_ms(ids, count, layout, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_compose_r(
    uint64_t timestamp_ms,
    uint64_t worker,
    uint64_t sequence,
    const char *layout,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_compose(timestamp_ms, worker, sequence, layout, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_compose_in_shard_r(
    uint64_t timestamp_ms,
    uint64_t worker,
    uint64_t sequence,
    uint64_t shard,
    const char *layout,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_compose_in_shard(timestamp_ms, worker, sequence, shard, layout, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_bounds_r(
    uint64_t timestamp_ms,
    const char *layout,
    uint64_t *least,
    uint64_t *greatest,
    snowmint_error **error) {
    snowmint_status status = snowmint_bounds(timestamp_ms, layout, least, greatest);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_layout_spec_r(
    const char *layout,
    char *out,
    size_t capacity,
    snowmint_error **error) {
    snowmint_status status = snowmint_layout_spec(layout, out, capacity);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_time_parse_r(
    const char *text,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_time_parse(text, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_typeid_r(
    const char *prefix,
    const struct snowmint_uuid *uuid,
    char *out,
    size_t capacity,
    snowmint_error **error) {
    snowmint_status status = snowmint_typeid(prefix, uuid, out, capacity);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_parse_typeid_r(
    const char *text,
    const char *prefix,
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_parse_typeid(text, prefix, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_to_base32_r(
    uint64_t id,
    char *out,
    size_t capacity,
    snowmint_error **error) {
    snowmint_status status = snowmint_to_base32(id, out, capacity);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_from_base32_r(
    const char *text,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_from_base32(text, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid_to_base32_r(
    const struct snowmint_uuid *uuid,
    char *out,
    size_t capacity,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid_to_base32(uuid, out, capacity);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_uuid_from_base32_r(
    const char *text,
    struct snowmint_uuid *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_uuid_from_base32(text, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_codec_new_r(
    const char *prefix,
    struct snowmint_codec **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_codec_new(prefix, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_codec_new_with_key_r(
    const char *prefix,
    const uint8_t *key,
    size_t key_size,
    struct snowmint_codec **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_codec_new_with_key(prefix, key, key_size, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_codec_encode_r(
    const struct snowmint_codec *codec,
    uint64_t id,
    char *out,
    size_t capacity,
    snowmint_error **error) {
    snowmint_status status = snowmint_codec_encode(codec, id, out, capacity);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_codec_decode_r(
    const struct snowmint_codec *codec,
    const char *text,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_codec_decode(codec, text, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_blocks_open_r(
    const char *store,
    const char *name,
    const struct snowmint_blocks_options *options,
    struct snowmint_blocks **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_blocks_open(store, name, options, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_blocks_open_several_r(
    const char *const *stores,
    size_t count,
    const char *name,
    const struct snowmint_blocks_options *options,
    struct snowmint_blocks **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_blocks_open_several(stores, count, name, options, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_blocks_next_r(
    const struct snowmint_blocks *blocks,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_blocks_next(blocks, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_blocks_try_next_r(
    const struct snowmint_blocks *blocks,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_blocks_try_next(blocks, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_blocks_fill_r(
    const struct snowmint_blocks *blocks,
    uint64_t *out,
    size_t count,
    snowmint_error **error) {
    snowmint_status status = snowmint_blocks_fill(blocks, out, count);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_blocks_close_r(
    const struct snowmint_blocks *blocks,
    snowmint_error **error) {
    snowmint_status status = snowmint_blocks_close(blocks);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_cipher_new_r(
    const uint8_t *key,
    size_t key_size,
    const void *tweak,
    size_t tweak_size,
    struct snowmint_cipher **out,
    snowmint_error **error) {
    snowmint_status status = snowmint_cipher_new(key, key_size, tweak, tweak_size, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_cipher_encrypt_r(
    const struct snowmint_cipher *cipher,
    uint64_t id,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_cipher_encrypt(cipher, id, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_cipher_decrypt_r(
    const struct snowmint_cipher *cipher,
    uint64_t id,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_cipher_decrypt(cipher, id, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_scatter_r(
    uint64_t id,
    uint64_t *out,
    snowmint_error **error) {
    snowmint_status status = snowmint_scatter(id, out);
    return snowmint_error_capture(status, error);
}

static inline snowmint_status snowmint_set_log_r(
    snowmint_log_function function,
    void *context,
    snowmint_error **error) {
    snowmint_status status = snowmint_set_log(function, context);
    return snowmint_error_capture(status, error);
}

#endif // SNOWMINT_R_H
