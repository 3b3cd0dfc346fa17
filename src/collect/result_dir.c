#include "collect/result_dir.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "raw/result.h"

#define TYPE_PATTERN "{at}"
#define DEFAULT_PATTERN "r@@@" TYPE_PATTERN

enum {
    ATTEMPTS_MAX = 1000,
};

/* A name with a number in it: FOLDER/BEFORE, then `digits` digits, then AFTER. */
struct pattern {
    char *folder, *before;
    const char *after;
    int digits;
};

static char *replace_type(const char *text, const char *suffix)
{
    struct buffer out = {0};
    for (const char *found; (found = strstr(text, TYPE_PATTERN));) {
        buffer_add(&out, text, found - text);
        buffer_add_text(&out, suffix);
        text = found + strlen(TYPE_PATTERN);
    }
    buffer_add_text(&out, text);
    buffer_text(&out);
    return (char *)out.data;
}

/* Cuts `path` to the folder that holds it: "" for this one. */
static void cut_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash + (slash == path) : path) = '\0';
}

static void remove_new_folders(const struct result_dir *result)
{
    AUTO_FREE char *path = memory_format("%s", result->path);
    while (strlen(path) > strlen(result->existing) && (rmdir(path) == 0 || errno == ENOENT))
        cut_last_part(path);
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        continue;
    closedir(folder);
    return !entry;
}

/* Takes `path` over. Fails with EEXIST if it is anything but an empty folder. */
static int claim(struct result_dir *result, char *path)
{
    result_dir_deinit(result);
    result->path = path;
    result->existing = memory_format("%s", path);
    while (*result->existing && strcmp(result->existing, "/") != 0 &&
           access(result->existing, F_OK) < 0)
        cut_last_part(result->existing);
    if (strcmp(result->existing, path) == 0 && !is_empty(path)) {
        errno = EEXIST;
        return -1;
    }
    AUTO_FREE char *raw = memory_format("%s/" RAW_DATA_FOLDER, path);
    return file_make_folders(path) < 0 ? -1 : mkdir(raw, 0777);
}

/* The number in `name`, whatever follows it; or -1. */
static long number_in(const char *name, const struct pattern *pattern)
{
    size_t length = strlen(pattern->before);
    if (strncmp(name, pattern->before, length) != 0)
        return -1;
    size_t digits = strspn(name + length, "0123456789");
    return digits >= (size_t)pattern->digits && digits < 10 ? strtol(name + length, NULL, 10) : -1;
}

/* One more than the highest number here, and whether another name than `own` has `number`. */
static long survey(const struct pattern *pattern, long number, const char *own, bool *shared)
{
    long next = 0;
    DIR *folder = opendir(*pattern->folder ? pattern->folder : ".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        long found = number_in(entry->d_name, pattern);
        next = MAX(next, found + 1);
        *shared |= found >= 0 && found == number && strcmp(entry->d_name, own) != 0;
    }
    if (folder)
        closedir(folder);
    return next;
}

static int claim_next(struct result_dir *result, const struct pattern *pattern)
{
    bool shared = false;
    long number = survey(pattern, -1, "", &shared);
    for (int attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
        char *path = memory_format("%s%s%0*ld%s", pattern->folder, pattern->before, pattern->digits,
                                   number, pattern->after);
        int status = claim(result, path);
        if (status < 0 && errno != EEXIST)
            return -1;
        /* A collection of another type may have taken the same number at the same moment. */
        shared = false;
        long next = survey(pattern, number, file_base_name(path), &shared);
        if (status == 0 && !shared)
            return 0;
        if (status == 0)
            result_dir_remove(result);
        number = MAX(next, number + 1);
    }
    errno = EEXIST;
    return -1;
}

static int claim_name(struct result_dir *result, const char *name)
{
    const char *base = file_base_name(name);
    const char *marks = strchr(base, '@');
    if (!marks)
        return claim(result, memory_format("%s", name));
    AUTO_FREE char *folder = memory_format("%.*s", (int)(base - name), name);
    AUTO_FREE char *before = memory_format("%.*s", (int)(marks - base), base);
    int digits = (int)strspn(marks, "@");
    return claim_next(result, &(struct pattern){folder, before, marks + digits, digits});
}

static char *wanted_name(const struct collect_request *request)
{
    if (request->result_dir) {
        char *name = replace_type(request->result_dir, request->suffix);
        for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
            name[--length] = '\0';
        return name;
    }
    AUTO_FREE char *name = replace_type(DEFAULT_PATTERN, request->suffix);
    return request->project_dir ? memory_format("%s/%s", request->project_dir, name)
                                : memory_format("%s", name);
}

int result_dir_init(struct result_dir *result, const struct collect_request *request,
                    struct error *error)
{
    *result = (struct result_dir){0};
    AUTO_FREE char *name = wanted_name(request);
    if (claim_name(result, name) == 0) {
        if (raw_manifest_write(result->path, request->analysis, error) == 0)
            return 0;
        result_dir_remove(result);
        return -1;
    }
    if (errno != EEXIST) {
        error_set(error, "cannot create %s: %m. Choose another place with -r.", result->path);
        remove_new_folders(result);
        return -1;
    }
    AUTO_FREE char *raw = memory_format("%s/" RAW_DATA_FOLDER, result->path);
    return error_set(error, "cannot create %s: %s. Choose another name with -r.", result->path,
                     access(raw, F_OK) == 0 ? "it already holds a result" : "it already exists");
}

void result_dir_deinit(struct result_dir *result)
{
    free(result->path);
    free(result->existing);
    *result = (struct result_dir){0};
}

void result_dir_remove(const struct result_dir *result)
{
    AUTO_FREE char *manifest = memory_format("%s/" RAW_MANIFEST_FILE, result->path);
    AUTO_FREE char *raw = memory_format("%s/" RAW_DATA_FOLDER, result->path);
    unlink(manifest);
    rmdir(raw);
    remove_new_folders(result);
}
