// A classic daemon that answers each connection to its Unix socket with one Snowflake ID.
#define _GNU_SOURCE

#include "leaser.h"

#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// The one descriptor that survives `detach`. A byte on it tells the launcher that all is well.
enum { READY = 3 };

static volatile sig_atomic_t must_stop;

// Returns in a grandchild that has no terminal. The launcher exits when that is ready, or has died.
static void detach(void) {
    int ends[2];
    char byte;
    pid_t child;
    if (pipe(ends) != 0 || (child = fork()) < 0) err(EXIT_FAILURE, "cannot fork");
    if (child > 0) {
        close(ends[1]);
        _exit(read(ends[0], &byte, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (setsid() < 0 || (child = fork()) < 0) err(EXIT_FAILURE, "cannot fork");
    if (child > 0) _exit(EXIT_SUCCESS);
    if (dup2(ends[1], READY) < 0) err(EXIT_FAILURE, "cannot keep the pipe");
    closefrom(READY + 1);
    umask(007);
}

static void become(const char *name) {
    const struct passwd *user = getpwnam(name);
    if (!user) errx(EXIT_FAILURE, "there is no user %s", name);
    if (user->pw_uid == geteuid()) return;
    if (setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0) {
        err(EXIT_FAILURE, "cannot become %s", name);
    }
}

// The lock lasts as long as the process, and keeps a second daemon from taking the socket.
static void write_pid(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT, 0640);
    if (file < 0) err(EXIT_FAILURE, "%s", path);
    if (flock(file, LOCK_EX | LOCK_NB) != 0) errx(EXIT_FAILURE, "%s: it is running already", path);
    if (ftruncate(file, 0) != 0 || dprintf(file, "%d\n", getpid()) < 0) {
        err(EXIT_FAILURE, "%s", path);
    }
}

static int listen_on(const struct sockaddr_un *address) {
    unlink(address->sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (const struct sockaddr *)address, sizeof *address) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        err(EXIT_FAILURE, "%s", address->sun_path);
    }
    return listener;
}

static void write_log(void *log, int level, const char *message) {
    const char *word = level <= SNOWMINT_LOG_ERROR     ? "error"
                       : level <= SNOWMINT_LOG_WARNING ? "warning"
                                                       : "debug";
    fprintf(log, "%s: %s\n", word, message);
    fflush(log);
}

static void note_signal(int signal) {
    (void)signal;
    must_stop = true;
}

// Until now, errors went to the launcher's terminal.
static void report_ready(FILE *log) {
    int nothing = open("/dev/null", O_RDWR);
    if (dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 ||
        dup2(fileno(log), STDERR_FILENO) < 0 || write(READY, "", 1) != 1) {
        err(EXIT_FAILURE, "cannot leave the terminal");
    }
    close(nothing);
    close(READY);
}

static void answer(int client, const snowmint_snowflake *ids) {
    uint64_t id;
    // While there is no lease this fails, and the generator goes on trying to get one.
    if (snowmint_snowflake_next(ids, &id) == SNOWMINT_OK) {
        dprintf(client, "%" PRIu64 "\n", id);
    } else {
        dprintf(client, "%s\n", snowmint_last_error());
    }
    close(client);
}

static void serve(int listener, const snowmint_snowflake *ids, FILE *log) {
    // SIGTERM arrives only inside `ppoll`. The library's thread never takes it.
    sigset_t term, none;
    sigemptyset(&none);
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, NULL);
    signal(SIGTERM, note_signal);
    signal(SIGPIPE, SIG_IGN);
    report_ready(log);
    while (!must_stop) {
        ppoll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, NULL, &none);
        int client = accept(listener, NULL, NULL);
        if (client >= 0) answer(client, ids);
    }
}

int main(int argc, char **argv) {
    if (argc != 4) errx(EXIT_FAILURE, "usage: idd USER FOLDER NAME");
    const char *user = argv[1], *folder = argv[2], *name = argv[3];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char pid_path[sizeof address.sun_path], log_path[sizeof address.sun_path];
    if (snprintf(address.sun_path, sizeof pid_path, "%s.sock", name) >= (int)sizeof pid_path) {
        errx(EXIT_FAILURE, "the name is too long");
    }
    snprintf(pid_path, sizeof pid_path, "%s.pid", name);
    snprintf(log_path, sizeof log_path, "%s.log", name);

    detach();
    if (chdir(folder) != 0) err(EXIT_FAILURE, "%s", folder);
    become(user);
    write_pid(pid_path);
    int listener = listen_on(&address);
    FILE *log = fopen(log_path, "a");
    if (!log) err(EXIT_FAILURE, "%s", log_path);

    // Only now, so that the lease belongs to this process and its file to this user.
    snowmint_options options = {.size = sizeof options, .lease_ttl_ms = SNOWMINT_SOME(3000)};
    snowmint_snowflake *ids;
    if (snowmint_set_log(write_log, log) != SNOWMINT_OK ||
        snowmint_snowflake_open_with_leaser(&folder_leaser, &options, &ids) != SNOWMINT_OK) {
        errx(EXIT_FAILURE, "%s", snowmint_last_error());
    }
    serve(listener, ids, log);

    snowmint_snowflake_free(ids);
    unlink(address.sun_path);
    unlink(pid_path);
    return EXIT_SUCCESS;
}
