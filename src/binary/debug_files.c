/* Finds debug data that was moved out of a binary, and accepts only what belongs to it. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#ifdef SONDE_HAVE_LZMA
#include <lzma.h>
#endif

#include "base/file.h"
#include "base/memory.h"
#include "binary/internal.h"

/* What proves that a file is the wanted one: the build id if there is one, else the CRC. */
struct wanted {
    struct elf_file *file;
    struct span id;
    uint32_t crc;
};

static uint32_t file_crc(int descriptor)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < LENGTH(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320U : 0);
    }
    uint32_t crc = UINT32_MAX;
    uint8_t bytes[16384];
    ssize_t got;
    for (off_t offset = 0; (got = pread(descriptor, bytes, sizeof bytes, offset)) > 0;
         offset += got)
        for (ssize_t i = 0; i < got; i++)
            crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* Frees `path`. */
static void try_path(struct binary *binary, const struct wanted *wanted, char *path)
{
    struct elf_file *file = wanted->file;
    if (!file->elf && elf_file_open(file, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), NULL)) {
        GElf_Shdr header;
        bool useful = elf_section_named(file->elf, ".debug_str", &header) ||
                      elf_section_named(file->elf, ".debug_info", &header) ||
                      elf_section_named(file->elf, ".symtab", &header);
        if (useful && (wanted->id.size ? span_equal(elf_build_id(file->elf), wanted->id)
                                       : file_crc(file->descriptor) == wanted->crc))
            file->path = arena_text(&binary->arena, path);
        else
            elf_file_close(file);
    }
    free(path);
}

char *binary_build_id_path(const char *folder, struct span id, const char *suffix)
{
    CLEANUP(buffer_deinit) struct buffer digits = {0};
    for (size_t i = 0; i < id.size; i++)
        buffer_add_format(&digits, i ? "%02x" : "%02x/", id.data[i]);
    return memory_format("%s/.build-id/%s%s", folder, buffer_text(&digits), suffix);
}

static void try_search_dirs(struct binary *binary, const struct wanted *wanted, const char *name)
{
    vector_for_each (folder, binary->search_dirs) {
        if (wanted->id.size)
            try_path(binary, wanted, binary_build_id_path(*folder, wanted->id, ".debug"));
        try_path(binary, wanted, memory_format("%s/%s", *folder, name));
        try_path(binary, wanted, memory_format("%s/.debug/%s", *folder, name));
    }
    if (wanted->id.size)
        try_path(binary, wanted, binary_build_id_path(BINARY_DEBUG_FOLDER, wanted->id, ".debug"));
}

/* With its last slash. */
static const char *folder_of(struct binary *binary, const char *path)
{
    return arena_copy(&binary->arena, path, (size_t)(file_base_name(path) - path));
}

void binary_find_debug_file(struct binary *binary)
{
    struct wanted wanted = {&binary->debug, elf_build_id(binary->main.elf)};
    const char *name = dwelf_elf_gnu_debuglink(binary->main.elf, &wanted.crc);
    if (!name && !wanted.id.size)
        return;
    const char *own_name = file_base_name(binary->main.path);
    if (!name)
        name = arena_format(&binary->arena, "%s.debug", own_name);
    try_search_dirs(binary, &wanted, name);
    if (!*own_name)
        return;
    const char *folder = folder_of(binary, binary->main.path);
    try_path(binary, &wanted, memory_format("%s%s", folder, name));
    try_path(binary, &wanted, memory_format("%s.debug/%s", folder, name));
    try_path(binary, &wanted, memory_format(BINARY_DEBUG_FOLDER "/%s%s", folder, name));
    /* What was installed may be a stripped copy of what was built. */
    vector_for_each (search_dir, binary->search_dirs)
        try_path(binary, &wanted, memory_format("%s/%s", *search_dir, own_name));
}

void binary_find_shared_debug_file(struct binary *binary, const char *link, struct span id)
{
    struct wanted wanted = {&binary->shared_debug, id};
    const struct elf_file *linker = binary->debug.elf ? &binary->debug : &binary->main;
    AUTO_FREE char *real_path = realpath(linker->path, NULL);
    const char *folder = *link == '/' || !real_path ? "" : folder_of(binary, real_path);
    try_path(binary, &wanted, memory_format("%s%s", folder, link));
    try_search_dirs(binary, &wanted, file_base_name(link));
}

void binary_unpack_mini_debug_file(struct binary *binary)
{
#ifdef SONDE_HAVE_LZMA
    const size_t limit_bytes = 256 << 20;
    GElf_Shdr header;
    struct span packed =
        elf_section_bytes(elf_section_named(binary->main.elf, ".gnu_debugdata", &header));
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed.size || lzma_stream_decoder(&stream, limit_bytes, 0) != LZMA_OK)
        return;
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    struct buffer image = {0};
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && image.size < limit_bytes) {
        stream.avail_out = MAX(image.size, packed.size);
        stream.next_out = buffer_room(&image, stream.avail_out);
        status = lzma_code(&stream, LZMA_FINISH);
        image.size = stream.total_out;
    }
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        elf_file_open_image(&binary->mini_debug, image.data, image.size);
    else
        buffer_deinit(&image);
#else
    (void)binary;
#endif
}
