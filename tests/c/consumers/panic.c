// Linked with a library that has the feature `test-hooks`.
#include "../harness.h"

snowmint_status snowmint_test_panic(void);

TEST(a_panic_arrives_as_internal_and_the_program_lives_on) {
    snowmint_snowflake *ids = open_ids("local", NULL);
    uint64_t before = next_id(ids);
    CHECK(freopen("panic.log", "w", stderr)); // Where Rust reports it.
    FAILS(snowmint_test_panic(), SNOWMINT_INTERNAL, "forced by a test");
    CHECK(next_id(ids) > before);
    snowmint_snowflake_free(ids);
}
