// Leasing from a real `snowmint serve`, whose program the chores name in TESTED_COMMAND.
#include "harness.h"

#include <signal.h>
#include <unistd.h>

#define TOKEN "a-test-token"

static pid_t start_node(char url[64]) {
    const char *command = getenv("TESTED_COMMAND");
    int ends[2];
    CHECK(command && pipe(ends) == 0);
    pid_t node = fork();
    if (node == 0) {
        CHECK(dup2(ends[1], STDOUT_FILENO) >= 0 && freopen("node.log", "w", stderr));
        CHECK(setenv("SNOWMINT_TOKEN", TOKEN, 1) == 0);
        execl(command, "snowmint", "serve", "--listen", "127.0.0.1:0", "--workers", "0",
              "--client-workers", "7", "--counter", "tickets", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    CHECK(output && fscanf(output, "listening on %63s", url) == 1);
    fclose(output);
    return node;
}

TEST(a_token_leases_from_a_node_and_a_close_gives_the_worker_back) {
    char url[64];
    pid_t node = start_node(url);
    snowmint_options *options = OPTIONS(.token = TOKEN, .acquire_timeout_ms = SNOWMINT_SOME(5000));
    snowmint_snowflake *ids;
    uint64_t last = 0;
    for (int round = 0; round < 2; round++) {
        ids = open_ids(url, options);
        uint64_t id = next_id(ids);
        CHECK(id > last);
        EQUAL(fields_of(id).worker.value, 7);
        last = id;
        snowmint_snowflake_free(ids);
    }
    options->token = "a-wrong-token";
    GIVES(snowmint_snowflake_open(url, options, &ids), SNOWMINT_STORE_DENIED);
    CHECK(!strstr(snowmint_last_error(), options->token));
    CHECK(kill(node, SIGTERM) == 0 && succeeded(node));
}

TEST(a_token_fetches_blocks_from_a_node) {
    char url[64];
    pid_t node = start_node(url);
    snowmint_blocks_options options = {.size = sizeof options};
    snowmint_blocks *tickets;
    GIVES(snowmint_blocks_open(url, "tickets", &options, &tickets), SNOWMINT_STORE_DENIED);
    options.token = TOKEN;
    OK(snowmint_blocks_open(url, "tickets", &options, &tickets));
    CHECK(kill(node, SIGTERM) == 0 && succeeded(node));
    uint64_t number;
    OK(snowmint_blocks_next(tickets, &number));
    EQUAL(number, 1001);
    snowmint_blocks_free(tickets);
}
