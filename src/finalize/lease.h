/* A claim on a shared file system that lapses when its holder dies: an empty file whose time the
 * holder keeps moving. A watcher goes by its own clock, so those of the nodes need not agree. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Holds at most one claim at a time. */
struct lease *lease_create(void);
void lease_destroy(struct lease *lease);

/* Fails with EEXIST if someone was first. The file stays when the claim is dropped. */
int lease_take(struct lease *lease, const char *path);
void lease_drop(struct lease *lease);

/* Zero all but the path. */
struct lease_watch {
    const char *path;
    struct timespec seen;
    uint64_t moved_ns;
};

/* Sleeps for a moment. False, at once, if the claim has lapsed or is gone. */
bool lease_wait(struct lease_watch *watch);
