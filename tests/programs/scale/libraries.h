/* Real binaries for made-up stacks to lie in: libraries that sonde needs, so they are installed. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include "base/buffer.h"

static const char *const library_names[] = {"libc.so.6", "libm.so.6", "libsqlite3.so.0",
                                            "libzstd.so.1", "libdw.so.1"};

enum {
    LIBRARY_COUNT = sizeof library_names / sizeof *library_names
};

static struct library {
    const char *path;
    struct span id;
    uint64_t size_bytes;
    /* The search table of .eh_frame_hdr: for each function, its start and its rules. */
    const int32_t (*functions)[2];
    uint64_t function_count, table_address;
} libraries[LIBRARY_COUNT];

static uint64_t library_function(const struct library *library, uint64_t index)
{
    return library->table_address + (uint64_t)(int64_t)library->functions[index][0];
}

static void find_build_id(struct library *library, const uint8_t *notes, const Elf64_Phdr *segment)
{
    size_t mask = segment->p_align - 1;
    for (size_t at = 0; at < segment->p_memsz;) {
        const Elf64_Nhdr *note = (const void *)(notes + at);
        at = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (note->n_type == NT_GNU_BUILD_ID)
            library->id = (struct span){notes + at, note->n_descsz};
        at = (at + note->n_descsz + mask) & ~mask;
    }
}

static void libraries_load(void)
{
    for (size_t i = 0; i < LIBRARY_COUNT; i++) {
        void *handle = dlopen(library_names[i], RTLD_LAZY);
        struct link_map *map;
        if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) < 0) {
            fprintf(stderr, "%s\n", dlerror());
            exit(1);
        }
        struct library *library = &libraries[i];
        library->path = map->l_name;
        const uint8_t *base = (const void *)map->l_addr;
        const Elf64_Ehdr *header = (const void *)base;
        const Elf64_Phdr *segments = (const void *)(base + header->e_phoff);
        for (const Elf64_Phdr *each = segments; each < segments + header->e_phnum; each++) {
            const uint32_t *words = (const void *)(base + each->p_vaddr);
            library->size_bytes = MAX(library->size_bytes, each->p_vaddr + each->p_memsz);
            if (each->p_type == PT_NOTE)
                find_build_id(library, base + each->p_vaddr, each);
            if (each->p_type == PT_GNU_EH_FRAME) {
                library->table_address = each->p_vaddr;
                library->function_count = words[2];
                library->functions = (const void *)(words + 3);
            }
        }
    }
}
