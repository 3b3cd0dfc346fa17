#include "finalize/cache.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"

/* Makes the folder if its parent exists. In a shared place, someone else may have made it first. */
static bool is_ours(const char *folder)
{
    mkdir(folder, S_IRWXU);
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(folder, W_OK) == 0;
}

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value == '/' ? value : NULL;
}

static char *find_folder(void)
{
    const char *caches = absolute_variable("XDG_CACHE_HOME");
    const char *home = absolute_variable("HOME");
    if (caches || home) {
        AUTO_FREE char *parent =
            caches ? memory_format("%s", caches) : memory_format("%s/.cache", home);
        mkdir(parent, S_IRWXU);
        char *folder = memory_format("%s/sonde", parent);
        if (is_ours(folder))
            return folder;
        free(folder);
    }
    const char *temporary = absolute_variable("TMPDIR");
    char *folder = memory_format("%s/sonde-cache-%u", temporary ? temporary : "/tmp", geteuid());
    if (is_ours(folder))
        return folder;
    free(folder);
    return NULL;
}

char *cache_database_path(const char *result)
{
    AUTO_FREE char *place = realpath(result, NULL);
    AUTO_FREE char *folder = place ? find_folder() : NULL;
    if (!folder)
        return NULL;
    return memory_format("%s/%016" PRIx64 ".db", folder, hash_bytes(place, strlen(place), 0));
}
