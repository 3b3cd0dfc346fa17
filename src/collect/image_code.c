/* An image's modules and stacks. */
#include <elf.h>
#include <sys/auxv.h>

#include "collect/image.h"
#include "unwind/unwind.h"

/* The kernel gives every 64-bit process the same vDSO, so ours stands for the program's. */
static struct span own_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (struct span){0};
    return (struct span){(const uint8_t *)header,
                         header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}

static void put_module(struct image *image, uint32_t number, uint64_t time_ns)
{
    const struct spool_module *entry = &image->spool.modules[number];
    CLEANUP(buffer_deinit) struct buffer path = {0};
    struct span text = image_text(image, entry->path);
    buffer_add(&path, text.data, text.size);
    struct raw_module module = {
        .module = number,
        .time_ns = time_ns,
        .path = buffer_text(&path),
        .id_kind = RAW_ID_BUILD,
        .id = image_text(image, entry->build_id),
        .start = entry->start,
        .end = entry->end,
        .bias = entry->bias,
    };
    struct module_files *files = &image->context->files;
    if (entry->is_vdso) {
        module.path = "[vdso]";
        module.image = own_vdso();
    } else if (module.id.size) {
        module_files_hold(files, module.path, entry->inode);
    } else {
        module.id_kind = RAW_ID_CONTENT;
        module.id = module_files_identify(files, module.path, entry->inode);
    }
    if (!module.id.size)
        module.id_kind = RAW_ID_NONE;
    raw_put_module(&image->stream.records, &module);
}

/* Brings the stream up to date on one module. False if the spool has no such module. */
static bool follow_module(struct image *image, uint32_t number)
{
    if (!number || number >= image->spool.module_count)
        return false;
    const struct spool_module *entry = &image->spool.modules[number];
    vector_extend(&image->module_states, number + 1);
    uint8_t *state = &image->module_states.items[number];
    if (*state == IMAGE_MODULE_UNKNOWN) {
        uint64_t time_ns = entry->time_ns;
        if (!time_ns)
            return false;
        put_module(image, number, time_ns);
        *state = IMAGE_MODULE_LOADED;
    }
    if (*state == IMAGE_MODULE_LOADED && entry->unload_ns) {
        raw_put_module_unload(&image->stream.records,
                              &(struct raw_module_unload){number, entry->unload_ns});
        *state = IMAGE_MODULE_UNLOADED;
    }
    return true;
}

void image_add_modules(struct image *image)
{
    uint32_t last = image->spool.header->last_module;
    for (uint32_t number = 1; number <= MIN(last, image->spool.module_count); number++)
        follow_module(image, number);
}

static uint32_t add_stack(struct image *image, uint32_t parent, uint64_t frame)
{
    uint32_t module = unwind_frame_module(frame);
    struct raw_stack stack = {parent, follow_module(image, module) ? module : 0,
                              unwind_frame_address(frame)};
    vector_push(&image->new_stacks, stack);
    return ++image->stack_count;
}

uint32_t image_stack(struct image *image, uint32_t spool_stack)
{
    if (!spool_stack || spool_stack >= image->spool.stack_count)
        return 0;
    vector_extend(&image->stack_numbers, spool_stack + 1);
    uint32_t *numbers = image->stack_numbers.items;
    if (numbers[spool_stack])
        return numbers[spool_stack];

    VECTOR(uint32_t) unnumbered = {0};
    uint32_t stack = spool_stack;
    while (stack && !numbers[stack]) {
        vector_push(&unnumbered, stack);
        uint32_t parent = image->spool.stacks[stack].parent;
        if (parent >= stack)
            unnumbered.count = 0;
        stack = parent < stack ? parent : 0;
    }
    for (uint32_t parent = numbers[stack]; unnumbered.count; parent = numbers[stack]) {
        stack = unnumbered.items[--unnumbered.count];
        numbers[stack] = add_stack(image, parent, image->spool.stacks[stack].frame);
    }
    vector_deinit(&unnumbered);
    return numbers[spool_stack];
}

void image_put_stacks(struct image *image)
{
    if (!image->new_stacks.count)
        return;
    uint64_t first = image->stack_count - image->new_stacks.count + 1;
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    raw_pack_stacks(&packed, first, &image->new_stacks);
    raw_put_stacks(&image->stream.records, &(struct raw_stacks){first, buffer_span(&packed)});
    image->new_stacks.count = 0;
}
