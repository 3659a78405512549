// The functions of snowmint_r.h, whose errors belong to no thread.
#include "harness.h"

#include <pthread.h>
#include <snowmint_r.h>

enum { THREADS = 8, FAILURES_EACH = 200 };

typedef struct {
    char input[32];
    snowmint_error *error;
} failure;

static void *fail_repeatedly(void *row) {
    snowmint_uuid uuid;
    for (failure *it = row; it < (failure *)row + FAILURES_EACH; it++) {
        GIVES(snowmint_uuid_parse_r(it->input, &uuid, &it->error), SNOWMINT_INVALID_ID);
        SAME_TEXT(snowmint_error_text(it->error), snowmint_last_error());
    }
    return NULL;
}

TEST(an_error_is_read_on_another_thread_after_its_own_has_failed_again_and_ended) {
    static failure failures[THREADS * FAILURES_EACH];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < LENGTH(failures); i++) sprintf(failures[i].input, "<call %zu>", i);
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, fail_repeatedly, &failures[i * FAILURES_EACH]) ==
              0);
    }
    for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    for (size_t i = 0; i < LENGTH(failures); i++) {
        CHECK(strstr(snowmint_error_text(failures[i].error), failures[i].input));
        snowmint_error_free(failures[i].error);
    }
    SAME_TEXT(snowmint_last_error(), "");
}

TEST(a_call_that_did_not_fail_gives_no_error_though_an_earlier_one_did) {
    snowmint_snowflake *ids;
    snowmint_error *first, *error;
    uint64_t id;
    GIVES(snowmint_snowflake_open_r("locl", NULL, &ids, &first), SNOWMINT_INVALID_ARGUMENT);
    const snowmint_options *options = OPTIONS(.layout = "sequence=0", .clock = &manual_clock);
    error = first;
    OK(snowmint_snowflake_open_r("fixed:7", options, &ids, &error));
    CHECK(error == NULL);
    OK(snowmint_snowflake_next_r(ids, &id, &error));
    error = first;
    GIVES(snowmint_snowflake_try_next_r(ids, &id, &error), SNOWMINT_NOTHING);
    CHECK(error == NULL);
    snowmint_error_free(first);
    snowmint_snowflake_free(ids);
}

TEST(an_error_may_be_null) {
    GIVES(snowmint_uuid7_r(NULL, NULL), SNOWMINT_INVALID_ARGUMENT);
    SAME_TEXT(snowmint_error_text(NULL), "");
    snowmint_error_free(NULL);
}
