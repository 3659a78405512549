// A leaser and a clock written in C.
#include "harness.h"

#include <inttypes.h>
#include <unistd.h>

// The context of a leaser that grants worker 5 as asked, unless it is told otherwise.
static struct ledger {
    snowmint_status answer;
    const char *reason; // Given with every answer but SNOWMINT_OK.
    bool spoil_token, lose_lease, is_stuck;
    uint64_t acquires, renewals, releases, destroys, last_used_ms, wished_ms;
    char request[256], renewed_token[SNOWMINT_TOKEN_SIZE], released_token[SNOWMINT_TOKEN_SIZE];
} ledger;

static snowmint_status answer_of(struct ledger *self) {
    snowmint_status answer = LOAD(self->answer);
    return answer != SNOWMINT_OK && self->reason ? snowmint_fail(answer, self->reason) : answer;
}

static snowmint_status acquire(void *context, const snowmint_lease_request *request,
                               snowmint_lease *out) {
    struct ledger *self = context;
    CHECK(self->destroys == 0 && request->size == sizeof *request && out->size == sizeof *out);
    uint64_t number = INCREMENT(self->acquires);
    snowmint_status answer = answer_of(self);
    if (answer != SNOWMINT_OK) return answer;
    const snowmint_worker_range *last = &request->workers[request->worker_range_count - 1];
    snprintf(self->request, sizeof self->request,
             "%zu ranges to %" PRIu64 "-%" PRIu64 ", %s, %.19s, skew %" PRIu64,
             request->worker_range_count, last->first, last->last, request->namespace_,
             request->layout, request->max_clock_skew_ms);
    self->wished_ms = request->until_ms - request->now_ms;
    out->worker = 4 + number;
    out->not_before_ms = request->now_ms;
    out->not_after_ms = request->until_ms;
    strcpy(out->token, "acquired \xc3\xa9");
    if (self->spoil_token) memset(out->token, 'x', sizeof out->token);
    return SNOWMINT_OK;
}

static snowmint_status renew(void *context, const snowmint_lease *lease,
                             const snowmint_lease_request *request, snowmint_lease *out) {
    struct ledger *self = context;
    CHECK(self->destroys == 0);
    snowmint_status answer = answer_of(self);
    if (answer != SNOWMINT_OK) return answer;
    if (self->lose_lease && lease->worker == 5) return SNOWMINT_NOTHING;
    if (INCREMENT(self->renewals) == 1) strcpy(self->renewed_token, lease->token);
    *out = *lease;
    out->not_after_ms = request->until_ms;
    strcpy(out->token, "renewed");
    return SNOWMINT_OK;
}

static snowmint_status release(void *context, const snowmint_lease *lease, uint64_t last_used_ms) {
    struct ledger *self = context;
    WAIT_UNTIL(!LOAD(self->is_stuck));
    CHECK(self->destroys == 0);
    strcpy(self->released_token, lease->token);
    self->last_used_ms = last_used_ms;
    INCREMENT(self->releases);
    return SNOWMINT_OK;
}

static void destroy(void *context) {
    INCREMENT(((struct ledger *)context)->destroys);
}

static snowmint_leaser leaser = {
    .size = sizeof leaser,
    .context = &ledger,
    .destroy = destroy,
    .acquire = acquire,
    .renew = renew,
    .release = release,
};

// The context of a clock that reads `manual_ms`.
static struct dial {
    const char *fault;
    uint64_t readings, destroys;
} dial;

static snowmint_status read_dial(void *context, uint64_t *out) {
    struct dial *self = context;
    INCREMENT(self->readings);
    *out = LOAD(manual_ms);
    return self->fault ? snowmint_fail(SNOWMINT_CLOCK_SKEW, self->fault) : SNOWMINT_OK;
}

static void destroy_dial(void *context) {
    INCREMENT(((struct dial *)context)->destroys);
}

static const snowmint_clock counted_clock = {
    .size = sizeof counted_clock,
    .context = &dial,
    .destroy = destroy_dial,
    .now_ms = read_dial,
};

static snowmint_snowflake *ids;

static snowmint_status open_own(const snowmint_options *options) {
    return snowmint_snowflake_open_with_leaser(&leaser, options, &ids);
}

TEST(a_leaser_sees_the_request_and_chooses_the_worker) {
    leaser.name = "ledger";
    OK(open_own(OPTIONS(.workers = "0-7,40-42", .namespace_ = "orders",
                        .lease_ttl_ms = SNOWMINT_SOME(7000),
                        .max_clock_skew_ms = SNOWMINT_SOME(123))));
    SAME_TEXT(ledger.request, "2 ranges to 40-42, orders, epoch=1704067200000, skew 123");
    EQUAL(ledger.wished_ms, 7000);
    EQUAL(fields_of(next_id(ids)).worker.value, 5);
    SAME_TEXT(stats_of(ids).leaser, "ledger");
    snowmint_snowflake_free(ids);
}

TEST(a_leaser_gets_back_its_latest_token_and_the_last_used_time) {
    OK(open_own(OPTIONS(.lease_ttl_ms = SNOWMINT_SOME(1000))));
    WAIT_UNTIL(stats_of(ids).renewals > 0);
    uint64_t id = next_id(ids);
    snowmint_snowflake_free(ids);
    SAME_TEXT(ledger.renewed_token, "acquired \xc3\xa9");
    SAME_TEXT(ledger.released_token, "renewed");
    EQUAL(ledger.last_used_ms, fields_of(id).timestamp_ms);
}

TEST(a_lost_lease_is_replaced_by_another_worker) {
    ledger.lose_lease = true;
    OK(open_own(OPTIONS(.lease_ttl_ms = SNOWMINT_SOME(1000))));
    WAIT_UNTIL(stats_of(ids).worker.value == 6);
    EQUAL(fields_of(next_id(ids)).worker.value, 6);
    EQUAL(stats_of(ids).renewal_failures, 1);
    snowmint_snowflake_free(ids);
}

TEST(an_outage_is_lease_expired_with_its_reason_and_ends_by_itself) {
    OK(open_own(OPTIONS(.clock = &manual_clock, LONG_LEASE)));
    uint64_t before = next_id(ids), id;
    ledger.reason = "the cable is out";
    STORE(ledger.answer, SNOWMINT_STORE_UNAVAILABLE);
    STORE(manual_ms, T + 60000);
    FAILS(snowmint_snowflake_next(ids, &id), SNOWMINT_LEASE_EXPIRED, "the cable is out");
    CHECK(!stats_of(ids).healthy);
    STORE(ledger.answer, SNOWMINT_OK);
    WAIT_UNTIL(snowmint_snowflake_next(ids, &id) == SNOWMINT_OK);
    CHECK(id > before);
    snowmint_snowflake_free(ids);
}

TEST(a_stuck_leaser_holds_up_free_only_briefly_and_keeps_its_context) {
    OK(open_own(NULL));
    STORE(ledger.is_stuck, true);
    snowmint_snowflake_free(ids);
    EQUAL(LOAD(ledger.destroys), 0);
    STORE(ledger.is_stuck, false);
    WAIT_UNTIL(LOAD(ledger.destroys) == 1);
    EQUAL(ledger.releases, 1);
}

TEST(nothing_is_called_after_close_until_free_destroys_once) {
    OK(open_own(OPTIONS(.clock = &counted_clock, .lease_ttl_ms = SNOWMINT_SOME(1000))));
    next_id(ids);
    OK(snowmint_snowflake_close(ids));
    EQUAL(ledger.releases, 1);
    uint64_t calls = ledger.acquires + ledger.renewals + ledger.releases + dial.readings;

    STORE(manual_ms, T + 900); // A renewal would now be due.
    sleep_ms(1000);
    GIVES(snowmint_snowflake_next(ids, &(uint64_t){0}), SNOWMINT_CLOSED);
    stats_of(ids);
    EQUAL(ledger.destroys + dial.destroys, 0);
    snowmint_snowflake_free(ids);
    EQUAL(ledger.acquires + ledger.renewals + ledger.releases + dial.readings, calls);
    EQUAL(ledger.destroys, 1);
    EQUAL(dial.destroys, 1);
}

TEST(every_failed_open_destroys_both_contexts_once) {
    snowmint_options *options = OPTIONS(.clock = &counted_clock);
    ledger.answer = SNOWMINT_STORE_DENIED;
    GIVES(open_own(options), SNOWMINT_STORE_DENIED);
    FAILS(snowmint_snowflake_open_with_leaser(&leaser, options, NULL), SNOWMINT_INVALID_ARGUMENT,
          "`out` is NULL");
    FAILS(open_own(OPTIONS(.clock = &counted_clock, .layout = "twiter")), SNOWMINT_INVALID_ARGUMENT,
          "twitter");
    leaser.release = NULL;
    FAILS(open_own(options), SNOWMINT_INVALID_ARGUMENT, "`leaser->release` is NULL");
    leaser.renew = NULL;
    FAILS(open_own(options), SNOWMINT_INVALID_ARGUMENT, "`leaser->renew` is NULL");
    leaser.acquire = NULL;
    FAILS(open_own(options), SNOWMINT_INVALID_ARGUMENT, "`leaser->acquire` is NULL");
    EQUAL(ledger.destroys, 6);
    EQUAL(dial.destroys, 6);
    GIVES(snowmint_snowflake_open(NULL, options, &ids), SNOWMINT_INVALID_ARGUMENT);
    EQUAL(dial.destroys, 7);
}

TEST(a_leasers_error_keeps_its_code_and_message) {
    ledger.answer = SNOWMINT_STORE_DENIED;
    ledger.reason = "the password has expired";
    FAILS(open_own(NULL), SNOWMINT_STORE_DENIED, "store_denied: the password has expired");
}

TEST(an_unknown_status_from_a_leaser_is_store_unavailable) {
    ledger.answer = -1;
    FAILS(open_own(NULL), SNOWMINT_STORE_UNAVAILABLE, "`leaser->acquire` returned -1");
}

TEST(a_leaser_with_nothing_to_grant_is_no_free_worker) {
    ledger.answer = SNOWMINT_NOTHING;
    FAILS(open_own(OPTIONS(.acquire_timeout_ms = SNOWMINT_SOME(0))), SNOWMINT_NO_FREE_WORKER,
          "0-1023");
}

TEST(a_worker_outside_the_request_is_an_error) {
    GIVES(open_own(OPTIONS(.workers = "0-3")), SNOWMINT_INVALID_ARGUMENT);
}

TEST(a_token_without_an_end_is_an_error) {
    ledger.spoil_token = true;
    FAILS(open_own(NULL), SNOWMINT_INVALID_ARGUMENT, "token");
}

TEST(a_child_never_touches_a_leaser_that_is_not_fork_safe) {
    OK(open_own(NULL));
    pid_t child = fork();
    if (child == 0) {
        GIVES(snowmint_snowflake_next(ids, &(uint64_t){0}), SNOWMINT_FORKED);
        snowmint_snowflake_free(ids);
        CHECK(ledger.acquires == 1 && ledger.releases == 0 && ledger.destroys == 0);
        _exit(EXIT_SUCCESS);
    }
    CHECK(succeeded(child));
    snowmint_snowflake_free(ids);
}

TEST(a_child_leases_afresh_from_a_fork_safe_leaser) {
    leaser.fork_safe = true;
    OK(open_own(NULL));
    pid_t child = fork();
    if (child == 0) {
        EQUAL(fields_of(next_id(ids)).worker.value, 6);
        snowmint_snowflake_free(ids);
        CHECK(ledger.releases == 1 && ledger.destroys == 1);
        _exit(EXIT_SUCCESS);
    }
    CHECK(succeeded(child));
    snowmint_snowflake_free(ids);
}

TEST(a_clocks_error_keeps_its_code_and_message) {
    snowmint_uuid7_generator *uuids;
    OK(snowmint_uuid7_generator_new(&counted_clock, &uuids));
    dial.fault = "no satellite in view";
    FAILS(snowmint_uuid7_generator_next(uuids, &(snowmint_uuid){{0}}), SNOWMINT_CLOCK_SKEW,
          dial.fault);
    snowmint_uuid7_generator_free(uuids);
    EQUAL(dial.destroys, 1);
}

static snowmint_status fail_silently(void *context, uint64_t *out) {
    (void)context, (void)out;
    return SNOWMINT_CLOCK_SKEW;
}

TEST(a_callback_is_not_credited_with_an_earlier_message) {
    snowmint_clock clock = {.size = sizeof clock, .now_ms = fail_silently};
    snowmint_uuid7_generator *uuids;
    OK(snowmint_uuid7_generator_new(&clock, &uuids));
    snowmint_fail(SNOWMINT_CLOCK_SKEW, "earlier");
    FAILS(snowmint_uuid7_generator_next(uuids, &(snowmint_uuid){{0}}), SNOWMINT_CLOCK_SKEW,
          "`clock->now_ms` failed");
    snowmint_uuid7_generator_free(uuids);
}
