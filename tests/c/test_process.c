// Living in someone else's process: forks, crashes, descriptors and signals.
#include "harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CHILDREN = 4, PROCESSES = CHILDREN + 1, EACH = 5000 };

struct minted {
    uint64_t workers[PROCESSES];
    uint64_t ids[PROCESSES][EACH];
    snowmint_uuid uuids[PROCESSES][2][EACH];
};

static void mint_into(struct minted *minted, size_t process, const snowmint_snowflake *ids) {
    for (size_t i = 0; i < EACH; i++) {
        minted->ids[process][i] = next_id(ids);
        OK(snowmint_uuid7(&minted->uuids[process][0][i]));
        OK(snowmint_uuid4(&minted->uuids[process][1][i]));
    }
    minted->workers[process] = fields_of(minted->ids[process][0]).worker.value;
}

TEST(forked_children_lease_their_own_workers_and_repeat_nothing) {
    struct minted *minted = shared_memory(sizeof *minted);
    snowmint_snowflake *ids = open_ids("local", OPTIONS(LONG_LEASE));
    mint_into(minted, CHILDREN, ids);
    pid_t children[CHILDREN];
    for (size_t i = 0; i < CHILDREN; i++) {
        if ((children[i] = fork()) == 0) {
            mint_into(minted, i, ids);
            _exit(EXIT_SUCCESS); // Without a release, so that no sibling takes the same worker.
        }
    }
    mint_into(minted, CHILDREN, ids);
    for (size_t i = 0; i < CHILDREN; i++) CHECK(succeeded(children[i]));
    CHECK(all_distinct(minted->workers, PROCESSES, sizeof(uint64_t)));
    CHECK(all_distinct(minted->ids, PROCESSES * EACH, sizeof(uint64_t)));
    CHECK(all_distinct(minted->uuids, PROCESSES * 2 * EACH, sizeof(snowmint_uuid)));
    snowmint_snowflake_free(ids);
}

static void check_children_repeat_no_uuid(pid_t (*split)(void)) {
    snowmint_uuid *minted = shared_memory(PROCESSES * sizeof *minted);
    snowmint_uuid7_generator *uuids;
    OK(snowmint_uuid7_generator_new(&manual_clock, &uuids));
    OK(snowmint_uuid7_generator_next(uuids, &minted[0]));
    for (size_t i = 0; i < CHILDREN; i++) {
        pid_t child = split();
        if (child == 0) _exit(snowmint_uuid7_generator_next(uuids, &minted[i]));
        CHECK(succeeded(child));
    }
    OK(snowmint_uuid7_generator_next(uuids, &minted[CHILDREN]));
    CHECK(all_distinct(minted, PROCESSES, sizeof *minted));
    snowmint_uuid7_generator_free(uuids);
}

TEST(forked_children_repeat_no_uuid_even_on_a_frozen_clock) {
    check_children_repeat_no_uuid(fork);
}

static pid_t fork_without_handlers(void) {
    return (pid_t)syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);
}

TEST(a_fork_that_runs_no_handlers_is_noticed_too) {
    check_children_repeat_no_uuid(fork_without_handlers);
}

// A child can inherit AddressSanitizer's own allocator locked, so only valgrind checks this one.
#ifndef __SANITIZE_ADDRESS__
static bool stop_minting;

static void *mint_until_stopped(void *ids) {
    while (!LOAD(stop_minting)) {
        next_id(ids);
        stats_of(ids);
        OK(snowmint_uuid7(&(snowmint_uuid){{0}}));
    }
    return NULL;
}

TEST(a_fork_while_another_thread_mints_leaves_the_child_working) {
    snowmint_snowflake *ids = open_ids("local", NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, mint_until_stopped, ids) == 0);
    for (int round = 0; round < 50; round++) {
        pid_t child = fork();
        if (child == 0) {
            next_id(ids);
            snowmint_snowflake_free(ids);
            _exit(snowmint_uuid7(&(snowmint_uuid){{0}}));
        }
        CHECK(succeeded(child));
    }
    STORE(stop_minting, true);
    CHECK(pthread_join(thread, NULL) == 0);
    snowmint_snowflake_free(ids);
}
#endif

TEST(a_child_cannot_use_a_fixed_or_permanent_worker) {
    snowmint_snowflake *fixed = open_ids("fixed:7", NULL);
    snowmint_snowflake *permanent = open_ids("local", OPTIONS(.permanent = true));
    pid_t child = fork();
    if (child == 0) {
        GIVES(snowmint_snowflake_next(fixed, &(uint64_t){0}), SNOWMINT_FORKED);
        GIVES(snowmint_snowflake_next(permanent, &(uint64_t){0}), SNOWMINT_FORKED);
        _exit(EXIT_SUCCESS);
    }
    CHECK(succeeded(child));
    snowmint_snowflake_free(fixed);
    snowmint_snowflake_free(permanent);
}

TEST(a_child_that_frees_its_copy_leaves_the_parents_lease_alone) {
    snowmint_options *options = OPTIONS(.workers = "3", LONG_LEASE);
    snowmint_snowflake *ids = open_ids("local", options), *rival;
    pid_t child = fork();
    if (child == 0) {
        snowmint_snowflake_free(ids);
        _exit(EXIT_SUCCESS);
    }
    CHECK(succeeded(child));
    options->acquire_timeout_ms = SNOWMINT_SOME(500);
    GIVES(snowmint_snowflake_open("local", options, &rival), SNOWMINT_NO_FREE_WORKER);
    snowmint_snowflake_free(ids);
}

static snowmint_status read_clock_50_ms_slow(void *unused, uint64_t *out) {
    (void)unused;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *out = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000 - 50;
    return SNOWMINT_OK;
}

TEST(a_restart_after_a_crash_mints_above_the_old_ids_on_a_slower_clock) {
    uint64_t *last_id = shared_memory(sizeof *last_id);
    snowmint_options *options = OPTIONS(.workers = "3", .lease_ttl_ms = SNOWMINT_SOME(1000));
    pid_t child = fork();
    if (child == 0) {
        *last_id = next_id(open_ids("local", options));
        raise(SIGKILL);
    }
    CHECK(waitpid(child, NULL, 0) == child && *last_id != 0);
    options->clock =
        &(snowmint_clock){.size = sizeof(snowmint_clock), .now_ms = read_clock_50_ms_slow};
    snowmint_snowflake *ids = open_ids("local", options);
    CHECK(next_id(ids) > *last_id);
    snowmint_snowflake_free(ids);
}

TEST(a_holder_that_was_stopped_mints_nothing_on_a_worker_that_another_took) {
    snowmint_options *options = OPTIONS(.workers = "3", MANUAL_TIME, LONG_LEASE);
    int status;
    pid_t child = fork();
    if (child == 0) {
        options->acquire_timeout_ms = SNOWMINT_SOME(5000);
        snowmint_snowflake *ids = open_ids("local", options);
        next_id(ids);
        raise(SIGSTOP);
        STORE(manual_ms, T + 100000);
        GIVES(snowmint_snowflake_next(ids, &(uint64_t){0}), SNOWMINT_LEASE_EXPIRED);
        snowmint_snowflake_free(ids);
        _exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    STORE(manual_ms, T + 100000);
    snowmint_snowflake *successor = open_ids("local", options);
    next_id(successor);
    CHECK(kill(child, SIGCONT) == 0 && succeeded(child));
    snowmint_snowflake_free(successor);
}

TEST(a_daemon_may_close_every_descriptor) {
    static const char content[256] = "the daemon's own";
    snowmint_snowflake *ids = open_ids("local", OPTIONS(MANUAL_TIME, LONG_LEASE));
    snowmint_uuid7_generator *uuids;
    snowmint_uuid uuid;
    OK(snowmint_uuid7_generator_new(&manual_clock, &uuids));
    OK(snowmint_uuid7_generator_next(uuids, &uuid));
    uint64_t before = next_id(ids), renewals = stats_of(ids).renewals;

    int own[16];
    for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
    for (size_t i = 0; i < LENGTH(own); i++) own[i] = open("own", O_RDWR | O_CREAT, 0600);
    CHECK(pwrite(own[0], content, sizeof content, 0) == sizeof content);

    STORE(manual_ms, T + 60000); // Time for a renewal, and for a new seed.
    CHECK(next_id(ids) > before && stats_of(ids).renewals > renewals);
    OK(snowmint_uuid7_generator_next(uuids, &uuid));
    snowmint_snowflake_free(ids);
    snowmint_uuid7_generator_free(uuids);
    // A read or a write would have moved the offset.
    for (size_t i = 0; i < LENGTH(own); i++) CHECK(lseek(own[i], 0, SEEK_CUR) == 0);
}

TEST(a_signal_blocked_after_opening_reaches_sigwait) {
    snowmint_snowflake *ids = open_ids("local", NULL);
    sigset_t signals;
    int received;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    CHECK(pthread_sigmask(SIG_BLOCK, &signals, NULL) == 0);
    CHECK(kill(getpid(), SIGTERM) == 0);
    sleep_ms(50); // Time for any thread that accepts the signal to die of it.
    CHECK(sigwait(&signals, &received) == 0 && received == SIGTERM);
    snowmint_snowflake_free(ids);
}

static volatile sig_atomic_t was_interrupted;

static void note_interruption(int signal) {
    (void)signal;
    was_interrupted = true;
}

TEST(signals_that_interrupt_waits_cause_no_error) {
    static uint64_t batch[200000];
    struct sigaction without_restart = {.sa_handler = note_interruption};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    struct timespec period = {.tv_nsec = 200000};
    timer_t timer;
    CHECK(sigaction(SIGUSR1, &without_restart, NULL) == 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
    snowmint_snowflake *ids = open_ids("local", NULL);
    OK(snowmint_snowflake_fill(ids, batch, LENGTH(batch)));
    snowmint_snowflake_free(ids);
    CHECK(timer_delete(timer) == 0 && was_interrupted);
    CHECK(all_distinct(batch, LENGTH(batch), sizeof *batch));
}

static uint64_t entries_in(const char *path) {
    uint64_t count = 0;
    DIR *folder = opendir(path);
    CHECK(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

TEST(an_unused_lazy_generator_owns_no_thread_or_descriptor) {
    uint64_t threads = entries_in("/proc/self/task"), descriptors = entries_in("/proc/self/fd");
    snowmint_snowflake *ids = open_ids("local", OPTIONS(.lazy = true));
    EQUAL(entries_in("/proc/self/task"), threads);
    EQUAL(entries_in("/proc/self/fd"), descriptors);
    next_id(ids);
    EQUAL(entries_in("/proc/self/task"), threads + 1);
    snowmint_snowflake_free(ids);
    WAIT_UNTIL(entries_in("/proc/self/task") == threads);
}
