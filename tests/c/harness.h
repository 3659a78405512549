// A small test runner. Each test has its own process and its own `local` pool.
#ifndef HARNESS_H
#define HARNESS_H

#include <snowmint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

// A time inside the default layout.
#define T UINT64_C(1718150400000)

#define LENGTH(array) (sizeof(array) / sizeof(array)[0])

#define NAMED_TEST(function, name)                                                                 \
    static void function(void);                                                                    \
    __attribute__((constructor)) static void add_##function(void) {                                \
        add_test(name, function);                                                                  \
    }                                                                                              \
    static void function(void)
#define TEST(promise) NAMED_TEST(promise, #promise)

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : fail(__FILE__, __LINE__, "not so: %s", #condition))
#define EQUAL(actual, expected) check_equal(__FILE__, __LINE__, actual, expected)
#define SAME_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)
#define GIVES(call, status) SAME_TEXT(snowmint_status_name(call), snowmint_status_name(status))
#define OK(call) GIVES(call, SNOWMINT_OK)
#define MENTIONS(text) CHECK(strstr(snowmint_last_error(), text))
#define FAILS(call, status, text) (GIVES(call, status), MENTIONS(text))
#define REFUSES_NULL(name, call) FAILS(call, SNOWMINT_INVALID_ARGUMENT, "`" name "` is NULL")

// Polls until the condition holds. The runner's time limit ends a wait that never does.
#define WAIT_UNTIL(condition)                                                                      \
    while (!(condition)) sleep_ms(2)

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)
#define INCREMENT(variable) __atomic_add_fetch(&(variable), 1, __ATOMIC_SEQ_CST)

#define OPTIONS(...) (&(snowmint_options){.size = sizeof(snowmint_options), __VA_ARGS__})
// An option for tests that a lease must outlast, however busy the machine is.
#define LONG_LEASE .lease_ttl_ms = SNOWMINT_SOME(60000)
// The options that let `manual_clock` lease from a store, although it is far from the present.
#define MANUAL_TIME .clock = &manual_clock, .max_clock_skew_ms = SNOWMINT_SOME(0)

void add_test(const char *name, void (*run)(void));
__attribute__((noreturn, format(printf, 3, 4))) void fail(const char *file, int line,
                                                          const char *format, ...);
void check_equal(const char *file, int line, uint64_t actual, uint64_t expected);
void check_text(const char *file, int line, const char *actual, const char *expected);

void sleep_ms(long ms);
// Waits for a child, and says whether it exited with 0.
bool succeeded(pid_t child);
// Zeroed memory that forked children share with their parent.
void *shared_memory(size_t size);
// Sorts the items as a side effect.
bool all_distinct(void *items, size_t count, size_t item_size);

// A clock that reads `manual_ms`, which starts at T.
extern const snowmint_clock manual_clock;
extern uint64_t manual_ms;

// These end the test if the call fails.
snowmint_snowflake *open_ids(const char *leaser, const snowmint_options *options);
uint64_t next_id(const snowmint_snowflake *ids);
snowmint_stats stats_of(const snowmint_snowflake *ids);
snowmint_decoded fields_of(uint64_t id);
uint64_t time_of(snowmint_uuid uuid);
// Valid until the next call.
const char *text_of(snowmint_uuid uuid);

#endif
