/* Reads small files of /proc without allocating, so that it serves inside the user's program too.
 */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Fills `text`, ends it with NUL and returns its length, 0 on failure. By system call, which is no
 * cancellation point and which no other tool intercepts. */
static inline size_t procfs_read(const char *path, char *text, size_t size_bytes)
{
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = descriptor < 0 ? 0 : syscall(SYS_read, descriptor, text, size_bytes - 1);
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    length = length < 0 ? 0 : length;
    text[length] = 0;
    return (size_t)length;
}

struct procfs_stat {
    char state;
    uint64_t thread_count, start_ticks, resident_pages;
};

static inline bool procfs_read_stat(const char *path, struct procfs_stat *stat)
{
    char text[1024];
    procfs_read(path, text, sizeof text);
    char *next = strrchr(text, ')'); /* the name before it may hold anything */
    if (!next || strlen(next) < 3)
        return false;
    stat->state = next[2];
    next += 3;
    uint64_t fields[25] = {0}; /* numbered as in proc(5) */
    for (int i = 4; i <= 24; i++)
        fields[i] = strtoull(next, &next, 10);
    stat->thread_count = fields[20];
    stat->start_ticks = fields[22];
    stat->resident_pages = fields[24];
    return true;
}
