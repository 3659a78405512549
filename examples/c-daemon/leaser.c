// A worker's file holds the time until which it is reserved, and its holder keeps it locked. The
// lock keeps living holders apart. The time keeps a holder apart from those before it.
#define _GNU_SOURCE

#include "leaser.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// The library makes one call at a time, so this needs no mutex.
static struct holding {
    int file;
    uint64_t reserved_until_ms;
} holding = {.file = -1};

static snowmint_status fail(snowmint_status status, uint64_t worker, const char *problem) {
    char message[256];
    snprintf(message, sizeof message, "worker-%" PRIu64 ": %s", worker, problem);
    return snowmint_fail(status, message);
}

static void let_go(struct holding *self) {
    if (self->file >= 0) close(self->file);
    self->file = -1;
}

// A new file is durable only when its folder is.
static bool sync_folder(void) {
    int folder = open(".", O_RDONLY | O_CLOEXEC);
    if (folder < 0) return false;
    bool is_synced = fsync(folder) == 0;
    close(folder);
    return is_synced;
}

static snowmint_status reserve(struct holding *self, uint64_t worker, uint64_t until_ms) {
    if (pwrite(self->file, &until_ms, sizeof until_ms, 0) != sizeof until_ms ||
        fsync(self->file) != 0) {
        return fail(SNOWMINT_STORE_UNAVAILABLE, worker, strerror(errno));
    }
    self->reserved_until_ms = until_ms;
    return SNOWMINT_OK;
}

static snowmint_status take(struct holding *self, uint64_t worker,
                            const snowmint_lease_request *request) {
    char name[32];
    snprintf(name, sizeof name, "worker-%" PRIu64, worker);
    self->file = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->file < 0 || flock(self->file, LOCK_EX | LOCK_NB) != 0 || !sync_folder()) {
        if (errno == EWOULDBLOCK) return SNOWMINT_NOTHING;
        return fail(SNOWMINT_STORE_UNAVAILABLE, worker, strerror(errno));
    }
    uint64_t until_ms = 0;
    ssize_t size = pread(self->file, &until_ms, sizeof until_ms, 0);
    if (size != 0 && size != sizeof until_ms) {
        return fail(SNOWMINT_STORE_CORRUPT, worker, "cannot read the time in this file");
    }
    if (until_ms >= request->now_ms) return SNOWMINT_NOTHING;
    return reserve(self, worker, request->until_ms);
}

static snowmint_status acquire(void *context, const snowmint_lease_request *request,
                               snowmint_lease *out) {
    struct holding *self = context;
    let_go(self);
    for (size_t i = 0; i < request->worker_range_count; i++) {
        snowmint_worker_range range = request->workers[i];
        for (uint64_t worker = range.first; worker <= range.last; worker++) {
            snowmint_status status = take(self, worker, request);
            if (status == SNOWMINT_OK) {
                out->worker = worker;
                out->not_before_ms = request->now_ms;
                out->not_after_ms = self->reserved_until_ms;
            } else {
                let_go(self);
            }
            if (status != SNOWMINT_NOTHING) return status;
        }
    }
    return SNOWMINT_NOTHING;
}

static snowmint_status renew(void *context, const snowmint_lease *lease,
                             const snowmint_lease_request *request, snowmint_lease *out) {
    struct holding *self = context;
    if (self->file < 0) return SNOWMINT_NOTHING;
    *out = *lease;
    // Never lower it: the clock may have stepped back.
    bool is_later = request->until_ms > self->reserved_until_ms;
    out->not_after_ms = is_later ? request->until_ms : self->reserved_until_ms;
    return reserve(self, lease->worker, out->not_after_ms);
}

static snowmint_status release(void *context, const snowmint_lease *lease, uint64_t last_used_ms) {
    struct holding *self = context;
    if (self->file < 0) return SNOWMINT_OK;
    snowmint_status status = reserve(self, lease->worker, last_used_ms);
    let_go(self);
    return status;
}

// It is not `fork_safe`: a child would share the lock, and so the worker.
const snowmint_leaser folder_leaser = {
    .size = sizeof folder_leaser,
    .context = &holding,
    .acquire = acquire,
    .renew = renew,
    .release = release,
    .name = "the workers' files",
};
