#include "finalize/symbols/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "finalize/symbols/format.h"
#include "raw/chunk.h"
#include "raw/result.h"

#define SUFFIX ".sym"

enum {
    LISTINGS_MAX = 8,
};

static int is_symbols_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, SUFFIX);
}

/* In order of name. A missing folder has none. */
static int list_files(const char *folder, struct arena *arena, struct texts *paths)
{
    paths->count = 0;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_symbols_file, alphasort);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
    for (int i = 0; i < count; i++) {
        vector_push(paths, arena_format(arena, "%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return 0;
}

/* 1, or 0 if the file is gone. */
static int read_file(struct symbols_folder *folder, const char *path, struct kept_modules *modules,
                     struct error *error)
{
    CLEANUP(raw_reader_deinit) struct raw_reader reader;
    if (raw_reader_init(&reader, path, error) < 0)
        return errno == ENOENT ? 0 : -1;
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    struct raw_chunk chunk;
    int found;
    while ((found = raw_reader_next(&reader, &chunk, error)) > 0)
        if (!raw_reader_load(&reader, &chunk, &contents) ||
            !symbols_decode(buffer_span(&contents), modules))
            folder->is_damaged = true;
    folder->is_damaged |= reader.damaged_bytes || reader.cut_bytes;
    return found < 0 ? -1 : 1;
}

int symbols_folder_read(struct symbols_folder *folder, const char *result,
                        struct kept_modules *modules, struct error *error)
{
    folder->path = arena_format(&folder->arena, "%s/" RAW_SYMBOLS_FOLDER, result);
    /* A file that is gone was merged into one that the listing may have missed. */
    bool is_whole = false;
    for (int i = 0; !is_whole && i < LISTINGS_MAX; i++) {
        if (list_files(folder->path, &folder->arena, &folder->merged_files) < 0)
            return error_set(error, "cannot read %s: %m.", folder->path);
        is_whole = true;
        vector_for_each (path, &folder->merged_files) {
            int found = read_file(folder, *path, modules, error);
            if (found < 0)
                return -1;
            is_whole &= found > 0;
        }
    }
    return 0;
}

static void pack(const struct kept_modules *modules, struct buffer *file)
{
    CLEANUP(raw_writer_deinit) struct raw_writer writer = {0};
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    struct raw_chunk chunk = {0};
    vector_for_each (module, &modules->all) {
        if (!(*module)->places.count)
            continue;
        contents.size = 0;
        symbols_encode(*module, &contents);
        raw_add_chunk(&writer, file, &chunk, buffer_span(&contents));
        chunk.sequence++;
    }
}

int symbols_folder_write(struct symbols_folder *folder, struct kept_modules *modules,
                         struct error *error)
{
    bool has_news = false;
    vector_for_each (module, &modules->all)
        has_news |= (*module)->has_news;
    if (!has_news)
        return 0;

    CLEANUP(buffer_deinit) struct buffer file = {0};
    pack(modules, &file);
    const char *path = arena_format(&folder->arena, "%s/%016" PRIx64 SUFFIX, folder->path,
                                    hash_bytes(file.data, file.size, 0));
    if (file_make_folders(folder->path) < 0 || file_replace(path, buffer_span(&file)) < 0)
        return error_set(error, "cannot save symbols in %s: %m.", folder->path);
    vector_for_each (merged, &folder->merged_files)
        if (strcmp(*merged, path) != 0)
            unlink(*merged);
    folder->merged_files.count = 0;
    vector_push(&folder->merged_files, path);
    vector_for_each (module, &modules->all)
        (*module)->has_news = false;
    return 0;
}

void symbols_folder_deinit(struct symbols_folder *folder)
{
    vector_deinit(&folder->merged_files);
    arena_deinit(&folder->arena);
}

uint64_t symbols_fingerprint(const char *result)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct texts paths = {0};
    list_files(arena_format(&arena, "%s/" RAW_SYMBOLS_FOLDER, result), &arena, &paths);
    uint64_t hash = 0;
    vector_for_each (path, &paths) {
        struct stat status;
        uint64_t size_bytes = stat(*path, &status) == 0 ? (uint64_t)status.st_size : 0;
        const char *name = file_base_name(*path);
        hash = hash_bytes(name, strlen(name), hash + size_bytes);
    }
    vector_deinit(&paths);
    return hash;
}
