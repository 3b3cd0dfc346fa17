/* The files of symbols/. A writer puts all that it knows in a new file named by its contents, and
 * then removes the files that it had read. A reader merges what it finds. So several hosts can
 * write at once, without a lock, and lose nothing. */
#pragma once

#include "finalize/symbols/module.h"

struct symbols_folder {
    struct arena arena;
    const char *path;
    struct texts merged_files;
    bool is_damaged;
};

int symbols_folder_read(struct symbols_folder *folder, const char *result,
                        struct kept_modules *modules, struct error *error);
/* Does nothing unless a module has news. */
int symbols_folder_write(struct symbols_folder *folder, struct kept_modules *modules,
                         struct error *error);
void symbols_folder_deinit(struct symbols_folder *folder);
