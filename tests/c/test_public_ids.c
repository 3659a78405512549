// What tests/vectors.json leaves out about a cipher.
#include "harness.h"

static const uint8_t key[] = "0123456789abcdef-a-secret-key-32";

TEST(a_tweak_gives_another_mapping) {
    snowmint_cipher *plain, *orders;
    uint64_t plain_id, order_id, id;
    OK(snowmint_cipher_new(key, SNOWMINT_KEY_SIZE, NULL, 0, &plain));
    OK(snowmint_cipher_new(key, SNOWMINT_KEY_SIZE, "orders", 6, &orders));
    OK(snowmint_cipher_encrypt(plain, 42, &plain_id));
    OK(snowmint_cipher_encrypt(orders, 42, &order_id));
    CHECK(plain_id != order_id);
    OK(snowmint_cipher_decrypt(orders, order_id, &id));
    EQUAL(id, 42);
    snowmint_cipher_free(plain);
    snowmint_cipher_free(orders);
}

TEST(a_key_of_the_wrong_size_is_refused_and_not_shown) {
    const size_t sizes[] = {0, SNOWMINT_KEY_SIZE - 1, SNOWMINT_KEY_SIZE + 1, SIZE_MAX};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        snowmint_cipher *cipher;
        FAILS(snowmint_cipher_new(key, sizes[i], NULL, 0, &cipher), SNOWMINT_INVALID_ARGUMENT,
              "key");
        CHECK(cipher == NULL && !strstr(snowmint_last_error(), "a-secret"));
    }
}
