// Numbers from a counter.
#include "harness.h"

#include <pthread.h>
#include <unistd.h>

#define BLOCKS_OPTIONS(...)                                                                        \
    (&(snowmint_blocks_options){.size = sizeof(snowmint_blocks_options), __VA_ARGS__})

static snowmint_blocks *open_tickets(const snowmint_blocks_options *options) {
    snowmint_blocks *tickets;
    OK(snowmint_blocks_open("local", "tickets", options, &tickets));
    return tickets;
}

static uint64_t next_number(const snowmint_blocks *tickets) {
    uint64_t number;
    OK(snowmint_blocks_next(tickets, &number));
    return number;
}

TEST(every_call_on_a_counter_continues_one_series) {
    snowmint_blocks *tickets = open_tickets(NULL);
    uint64_t numbers[2500];
    OK(snowmint_blocks_try_next(tickets, &numbers[0]));
    numbers[1] = next_number(tickets);
    OK(snowmint_blocks_fill(tickets, &numbers[2], LENGTH(numbers) - 2));
    for (size_t i = 0; i < LENGTH(numbers); i++) EQUAL(numbers[i], i + 1);
    OK(snowmint_blocks_close(tickets));
    GIVES(snowmint_blocks_next(tickets, numbers), SNOWMINT_CLOSED);
    snowmint_blocks_free(tickets);
}

TEST(each_option_of_a_counter_arrives) {
    snowmint_blocks_options *options =
        BLOCKS_OPTIONS(.block_size = SNOWMINT_SOME(10), .start = SNOWMINT_SOME(0),
                       .step = SNOWMINT_SOME(2));
    snowmint_blocks *first = open_tickets(options), *second = open_tickets(options), *refused;
    snowmint_blocks *apart = open_tickets(BLOCKS_OPTIONS(.namespace_ = "other", .lazy = true));
    EQUAL(next_number(first), 0);
    EQUAL(next_number(second), 20);
    GIVES(snowmint_blocks_try_next(apart, &(uint64_t){0}), SNOWMINT_NOTHING);
    EQUAL(next_number(apart), 1);
    FAILS(snowmint_blocks_open("local", "tickets", NULL, &refused), SNOWMINT_INVALID_ARGUMENT,
          "step");
    options->acquire_timeout_ms = SNOWMINT_SOME(UINT64_MAX);
    FAILS(snowmint_blocks_open("local", "tickets", options, &refused), SNOWMINT_INVALID_ARGUMENT,
          "acquire_timeout_ms");
    CHECK(refused == NULL);
    snowmint_blocks_free(first);
    snowmint_blocks_free(second);
    snowmint_blocks_free(apart);
}

TEST(a_counter_at_its_end_refuses) {
    snowmint_blocks *tickets = open_tickets(BLOCKS_OPTIONS(.start = SNOWMINT_SOME(INT64_MAX)));
    EQUAL(next_number(tickets), INT64_MAX);
    GIVES(snowmint_blocks_next(tickets, &(uint64_t){0}), SNOWMINT_COUNTER_EXHAUSTED);
    snowmint_blocks_free(tickets);
}

TEST(a_forked_child_drops_the_blocks_that_it_inherits) {
    snowmint_blocks *tickets = open_tickets(NULL);
    EQUAL(next_number(tickets), 1);
    pid_t child = fork();
    if (child == 0) {
        EQUAL(next_number(tickets), 1001);
        snowmint_blocks_free(tickets);
        _exit(EXIT_SUCCESS);
    }
    CHECK(succeeded(child));
    EQUAL(next_number(tickets), 2);
    snowmint_blocks_free(tickets);
}

static uint64_t taken;

static void *take_until_closed(void *tickets) {
    snowmint_status status;
    while ((status = snowmint_blocks_next(tickets, &(uint64_t){0})) == SNOWMINT_OK) {
        INCREMENT(taken);
    }
    GIVES(status, SNOWMINT_CLOSED);
    return NULL;
}

TEST(a_counter_may_be_closed_while_other_threads_take_numbers) {
    snowmint_blocks *tickets = open_tickets(NULL);
    pthread_t threads[2];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        CHECK(pthread_create(&threads[i], NULL, take_until_closed, tickets) == 0);
    }
    WAIT_UNTIL(LOAD(taken) > 3000);
    OK(snowmint_blocks_close(tickets));
    for (size_t i = 0; i < LENGTH(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
    snowmint_blocks_free(tickets);
}

TEST(several_stores_take_turns_and_only_in_one_order) {
    char folder[1024], other[1100];
    CHECK(getcwd(folder, sizeof folder));
    snprintf(other, sizeof other, "file://%s/other", folder);
    const char *pair[] = {"local", other}, *reversed[] = {other, "local"}, *gap[] = {other, NULL};
    snowmint_blocks_options *options = BLOCKS_OPTIONS(.block_size = SNOWMINT_SOME(1));
    snowmint_blocks *tickets;
    OK(snowmint_blocks_open_several(pair, 2, "tickets", options, &tickets));
    for (uint64_t number = 1; number < 5; number++) EQUAL(next_number(tickets), number);
    snowmint_blocks_free(tickets);
    const char **refused[] = {reversed, gap, NULL};
    for (size_t i = 0; i < LENGTH(refused); i++) {
        GIVES(snowmint_blocks_open_several(refused[i], 2, "tickets", options, &tickets),
              SNOWMINT_INVALID_ARGUMENT);
    }
}
