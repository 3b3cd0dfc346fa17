#include "unwind/local/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "unwind/local.h"
#include "unwind/local/maps.h"
#include "unwind/local/peek.h"

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    uint64_t flags;
    uint64_t start, end;
    uint64_t link_map;
    uint64_t others[12];
};

static int (*find_object)(void *address, struct found_object *found);
static uint64_t first_link; /* the program's link_map, which heads the loader's list */
static struct extent {
    uint64_t start, end;
} permanent[UNWIND_ROLES];

static int note_permanent(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    const uint64_t *marks = data;
    struct extent extent = {UINT64_MAX, 0};
    for (const Elf64_Phdr *p = module->dlpi_phdr; p < module->dlpi_phdr + module->dlpi_phnum; p++) {
        if (p->p_type != PT_LOAD)
            continue;
        if (!extent.end)
            extent.start = module->dlpi_addr + p->p_vaddr - p->p_offset;
        extent.end = MAX(extent.end, module->dlpi_addr + p->p_vaddr + p->p_memsz);
    }
    if (!permanent[UNWIND_PROGRAM].end) /* it is listed first */
        permanent[UNWIND_PROGRAM] = extent;
    for (int role = UNWIND_LOADER; role < UNWIND_ROLES; role++)
        if (marks[role] >= extent.start && marks[role] < extent.end)
            permanent[role] = extent;
    return 0;
}

void unwind_loader_init(void)
{
    find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
    const struct r_debug *debug = dlsym(RTLD_DEFAULT, "_r_debug");
    if (!find_object || !debug)
        dlerror(); /* the program must not find our error */
    first_link = debug ? (uintptr_t)debug->r_map : 0;
    uint64_t marks[UNWIND_ROLES] = {
        /* AT_BASE is 0 when the loader was run as a command. */
        [UNWIND_LOADER] = debug && debug->r_brk ? debug->r_brk : getauxval(AT_BASE),
        [UNWIND_LIBC] = (uintptr_t)gnu_get_libc_version(),
        [UNWIND_VDSO] = getauxval(AT_SYSINFO_EHDR),
    };
    dl_iterate_phdr(note_permanent, marks);
}

void unwind_loader_act_old(void)
{
    find_object = NULL;
}

bool unwind_loader_quick(void)
{
    return find_object != NULL;
}

enum unwind_role unwind_loader_role(uint64_t address)
{
    for (enum unwind_role role = UNWIND_PROGRAM; role < UNWIND_ROLES; role++)
        if (address >= permanent[role].start && address < permanent[role].end)
            return role;
    return UNWIND_LIBRARY;
}

/* The library that starts nearest below an address. The list may change as it is read, so every
 * link is copied through the kernel and the answer is only a hint. */
static struct link_map nearest_link(uint64_t address)
{
    struct link_map nearest = {0};
    struct link_map link = {.l_next = unwind_pointer(first_link)};
    for (int i = 0; i < UNWIND_MODULES_MAX && link.l_next; i++) {
        if (!unwind_peek((uintptr_t)link.l_next, &link, sizeof link))
            break;
        if (link.l_addr <= address && link.l_addr > nearest.l_addr)
            nearest = link;
    }
    return nearest;
}

uint64_t unwind_loader_header(uint64_t address)
{
    enum unwind_role role = unwind_loader_role(address);
    if (role != UNWIND_LIBRARY)
        return permanent[role].start;
    if (find_object) {
        struct found_object found;
        return find_object(unwind_pointer(address), &found) == 0 ? found.start : 0;
    }
    struct unwind_mapping mapping;
    errno = 0;
    if (unwind_maps_find(address, &mapping, NULL))
        return mapping.executable ? mapping.header : 0;
    return errno ? nearest_link(address).l_addr : 0;
}

void unwind_loader_name(uint64_t header, char path[PATH_MAX])
{
    path[0] = '\0';
    if (unwind_loader_role(header) == UNWIND_PROGRAM) {
        long length =
            syscall(SYS_readlinkat, (long)AT_FDCWD, "/proc/self/exe", path, (long)PATH_MAX - 1);
        path[MAX(length, 0)] = '\0';
        return;
    }
    struct link_map link = nearest_link(header);
    uint64_t name = (uintptr_t)link.l_name;
    if (link.l_addr != header || !unwind_peek(name, path, 1) || !path[0])
        return;
    size_t length = 0;
    if (path[0] != '/' && syscall(SYS_getcwd, path, (long)PATH_MAX - 1) > 0) {
        length = strlen(path);
        path[length++] = '/';
    }
    while (length < PATH_MAX) {
        size_t size = MIN(PATH_MAX - length, UNWIND_PAGE_BYTES - name % UNWIND_PAGE_BYTES);
        if (!unwind_peek(name, path + length, size))
            break;
        if (memchr(path + length, 0, size))
            return;
        length += size;
        name += size;
    }
    path[0] = '\0';
}
