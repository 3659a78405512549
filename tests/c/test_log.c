// The log function.
#include "harness.h"

#include <pthread.h>
#include <unistd.h>

static struct journal {
    uint64_t lines, running;
    bool is_stuck;
    char last[SNOWMINT_LOG_DEBUG + 1][512];
} journal;

static void write_down(void *context, int level, const char *message) {
    struct journal *self = context;
    CHECK(level == SNOWMINT_LOG_ERROR || level == SNOWMINT_LOG_WARNING ||
          level == SNOWMINT_LOG_DEBUG);
    STORE(self->running, 1);
    WAIT_UNTIL(!LOAD(self->is_stuck));
    snprintf(self->last[level], sizeof self->last[level], "%s", message);
    INCREMENT(self->lines);
    STORE(self->running, 0);
}

TEST(the_log_tells_of_a_store_that_has_lost_writes) {
    OK(snowmint_set_log(write_down, &journal));
    snowmint_snowflake *ids = open_ids("local", OPTIONS(.workers = "5", MANUAL_TIME, LONG_LEASE));
    CHECK(rename("pool", "lost") == 0);
    STORE(manual_ms, T + 60000);
    WAIT_UNTIL(snowmint_snowflake_next(ids, &(uint64_t){0}) == SNOWMINT_OK);
    snowmint_snowflake_free(ids);
    CHECK(strstr(journal.last[SNOWMINT_LOG_ERROR], "has lost writes"));
    CHECK(strstr(journal.last[SNOWMINT_LOG_WARNING], "lost worker 5"));
    CHECK(strstr(journal.last[SNOWMINT_LOG_DEBUG], "leased worker 5"));
}

static void *unstick_soon(void *unused) {
    sleep_ms(50);
    STORE(journal.is_stuck, false);
    return unused;
}

static snowmint_snowflake *open_with_a_stuck_log(void) {
    STORE(journal.is_stuck, true);
    OK(snowmint_set_log(write_down, &journal));
    snowmint_snowflake *ids = open_ids("local", OPTIONS(LONG_LEASE));
    WAIT_UNTIL(LOAD(journal.running));
    return ids;
}

TEST(a_log_function_has_ended_for_good_once_it_is_replaced) {
    snowmint_snowflake *ids = open_with_a_stuck_log();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, unstick_soon, NULL) == 0);
    OK(snowmint_set_log(NULL, NULL));
    EQUAL(LOAD(journal.lines), 1);
    snowmint_snowflake_free(open_ids("local", NULL));
    snowmint_snowflake_free(ids);
    EQUAL(LOAD(journal.lines), 1);
    CHECK(pthread_join(thread, NULL) == 0);
}

TEST(a_child_logs_although_its_parent_was_logging_at_the_fork) {
    snowmint_snowflake *ids = open_with_a_stuck_log();
    pid_t child = fork();
    STORE(journal.is_stuck, false);
    if (child == 0) {
        next_id(ids);
        snowmint_snowflake_free(ids);
        EQUAL(LOAD(journal.lines), 1);
        _exit(EXIT_SUCCESS);
    }
    CHECK(succeeded(child));
    snowmint_snowflake_free(ids);
}

static void replace_itself(void *status, int level, const char *message) {
    (void)level, (void)message;
    *(snowmint_status *)status = snowmint_set_log(NULL, NULL);
}

TEST(a_log_function_that_replaces_itself_is_refused_and_does_not_hang) {
    snowmint_status status = SNOWMINT_OK;
    OK(snowmint_set_log(replace_itself, &status));
    snowmint_snowflake_free(open_ids("fixed:7", NULL));
    GIVES(status, SNOWMINT_INVALID_ARGUMENT);
}
