#include "harness.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef UNDER_VALGRIND
#include <valgrind/valgrind.h>
#endif

enum { MAX_TESTS = 1024, TIME_LIMIT_S = 60 };

static struct {
    const char *name;
    void (*run)(void);
} tests[MAX_TESTS];
static size_t test_count;

void add_test(const char *name, void (*run)(void)) {
    CHECK(test_count < MAX_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n  last error: %s\n", snowmint_last_error());
    _exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, uint64_t actual, uint64_t expected) {
    if (actual != expected) fail(file, line, "%" PRIu64 ", not %" PRIu64, actual, expected);
}

void check_text(const char *file, int line, const char *actual, const char *expected) {
    if (strcmp(actual, expected) != 0) fail(file, line, "\"%s\", not \"%s\"", actual, expected);
}

void sleep_ms(long ms) {
    nanosleep(&(struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000}, NULL);
}

bool succeeded(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) fprintf(stderr, "ended by: %s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static int compare_bytes(const void *left, const void *right, void *size) {
    return memcmp(left, right, *(size_t *)size);
}

bool all_distinct(void *items, size_t count, size_t item_size) {
    qsort_r(items, count, item_size, compare_bytes, &item_size);
    for (char *item = items; count > 1; count--, item += item_size) {
        if (memcmp(item, item + item_size, item_size) == 0) return false;
    }
    return true;
}

uint64_t manual_ms = T;

static snowmint_status read_manual_clock(void *context, uint64_t *out) {
    *out = LOAD(*(uint64_t *)context);
    return SNOWMINT_OK;
}

const snowmint_clock manual_clock = {
    .size = sizeof manual_clock,
    .context = &manual_ms,
    .now_ms = read_manual_clock,
};

snowmint_snowflake *open_ids(const char *leaser, const snowmint_options *options) {
    snowmint_snowflake *ids;
    OK(snowmint_snowflake_open(leaser, options, &ids));
    return ids;
}

uint64_t next_id(const snowmint_snowflake *ids) {
    uint64_t id;
    OK(snowmint_snowflake_next(ids, &id));
    return id;
}

snowmint_stats stats_of(const snowmint_snowflake *ids) {
    snowmint_stats stats = {.size = sizeof stats};
    OK(snowmint_snowflake_stats(ids, &stats));
    return stats;
}

snowmint_decoded fields_of(uint64_t id) {
    snowmint_decoded decoded = {.size = sizeof decoded};
    OK(snowmint_decode(id, NULL, &decoded));
    return decoded;
}

uint64_t time_of(snowmint_uuid uuid) {
    uint64_t timestamp_ms;
    OK(snowmint_uuid7_timestamp_ms(&uuid, &timestamp_ms));
    return timestamp_ms;
}

const char *text_of(snowmint_uuid uuid) {
    static char text[SNOWMINT_UUID_TEXT_SIZE];
    OK(snowmint_uuid_format(&uuid, text));
    return text;
}

// A test's own child never frees what it inherits, by design. Its accesses are still checked.
static void excuse_leaks(void) {
#ifdef UNDER_VALGRIND
    VALGRIND_CLO_CHANGE("--leak-check=no");
#endif
}

static bool passes(void (*run)(void)) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        char folder[] = "state-XXXXXX";
        CHECK(setpgid(0, 0) == 0 && mkdtemp(folder) && chdir(folder) == 0);
        CHECK(setenv("SNOWMINT_STATE_DIR", "pool", 1) == 0);
        CHECK(pthread_atfork(NULL, NULL, excuse_leaks) == 0);
        alarm(TIME_LIMIT_S);
        run();
        exit(EXIT_SUCCESS);
    }
    bool passed = succeeded(child);
    if (!passed) kill(-child, SIGKILL); // The test's own children.
    return passed;
}

// Runs every test, or those whose name contains the argument. It writes in the current folder.
int main(int argc, char **argv) {
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < test_count; i++) {
        if (argc > 1 && !strstr(tests[i].name, argv[1])) continue;
        bool passed = passes(tests[i].run);
        printf("%s - %s\n", passed ? "ok" : "not ok", tests[i].name);
        if (!passed) status = EXIT_FAILURE;
    }
    return status;
}
