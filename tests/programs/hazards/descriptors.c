/* Programs that take all descriptors to be their own. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../scenario.h"

enum {
    REUSED = 200
};

static void close_all_and_reuse(void)
{
    TIMED(work, WORK_SECONDS);
    REQUIRE(syscall(SYS_close_range, 3, ~0U, 0) == 0);
    for (int expected = 3; expected < REUSED; expected++)
        REQUIRE(open("file", O_RDWR | O_CREAT | O_TRUNC, 0600) == expected);
    run_threads(1, work_in_thread, 0);
    TIMED(work, WORK_SECONDS);
    for (int descriptor = 3; descriptor < REUSED; descriptor++) {
        struct stat status;
        REQUIRE(fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0);
    }
}

static void *list_open(void *unused)
{
    work_in_thread(unused);
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        if (fcntl(descriptor, F_GETFD) != -1)
            printf("%d is open\n", descriptor);
    return unused;
}

static void list(void)
{
    run_threads(1, list_open, 0);
}

/* Answers in its status: one bit for each of the standard descriptors that is open. */
static void without_standard_streams(void)
{
    work(WORK_SECONDS);
    int open_ones = 0;
    for (int descriptor = 0; descriptor < 3; descriptor++)
        open_ones |= (fcntl(descriptor, F_GETFD) != -1) << descriptor;
    exit(open_ones);
}

SCENARIOS(SCENARIO(close_all_and_reuse), SCENARIO(list), SCENARIO(without_standard_streams))
