#include "finalize/lease.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/marks.h"
#include "base/memory.h"

#define BEAT_NS (NS_PER_S / 2)
#define PATIENCE_NS (5 * NS_PER_S)

struct lease {
    pthread_mutex_t lock;
    int descriptor;
    pthread_t heart;
    bool beats; /* if not, others repeat this rank's work, which is slow but right */
};

/* In a thread, since one step of finalizing can take any time. It is cancelled as it sleeps. */
static void *beat(void *context)
{
    struct lease *lease = context;
    for (struct timespec pause = clock_timespec(BEAT_NS);; nanosleep(&pause, NULL)) {
        pthread_mutex_lock(&lease->lock);
        if (lease->descriptor >= 0)
            futimens(lease->descriptor, NULL);
        pthread_mutex_unlock(&lease->lock);
    }
    return NULL;
}

struct lease *lease_create(void)
{
    struct lease *lease = memory_alloc(1, sizeof *lease);
    pthread_mutex_init(&lease->lock, NULL);
    lease->descriptor = -1;
    lease->beats = pthread_create(&lease->heart, NULL, beat, lease) == 0;
    return lease;
}

void lease_destroy(struct lease *lease)
{
    if (lease->beats) {
        pthread_cancel(lease->heart);
        pthread_join(lease->heart, NULL);
    }
    lease_drop(lease);
    pthread_mutex_destroy(&lease->lock);
    free(lease);
}

static void hold(struct lease *lease, int descriptor)
{
    pthread_mutex_lock(&lease->lock);
    file_close(&lease->descriptor);
    lease->descriptor = descriptor;
    pthread_mutex_unlock(&lease->lock);
}

int lease_take(struct lease *lease, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return -1;
    hold(lease, descriptor);
    return 0;
}

void lease_drop(struct lease *lease)
{
    hold(lease, -1);
}

bool lease_wait(struct lease_watch *watch)
{
    /* Opening makes an NFS client ask the server. */
    AUTO_CLOSE int descriptor = open(watch->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) < 0)
        return false;
    if (!watch->moved_ns || status.st_mtim.tv_sec != watch->seen.tv_sec ||
        status.st_mtim.tv_nsec != watch->seen.tv_nsec) {
        watch->seen = status.st_mtim;
        watch->moved_ns = clock_now_ns();
    }
    return marks_wait(watch->moved_ns, PATIENCE_NS);
}
