#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "binary/internal.h"

static bool accept_or_close(struct elf_file *file)
{
    if (file->elf && elf_kind(file->elf) == ELF_K_ELF)
        return true;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->image);
    *file = (struct elf_file){0};
    return false;
}

bool elf_file_open(struct elf_file *file, int descriptor, const char *path)
{
    elf_version(EV_CURRENT);
    /* Read rather than mapped: a file that a rebuild truncates would end us with SIGBUS. */
    Elf *elf = descriptor >= 0 ? elf_begin(descriptor, ELF_C_READ, NULL) : NULL;
    *file = (struct elf_file){.elf = elf, .descriptor = descriptor, .path = path};
    return accept_or_close(file);
}

bool elf_file_open_image(struct elf_file *file, void *image, size_t size)
{
    elf_version(EV_CURRENT);
    *file = (struct elf_file){elf_memory(image, size), .descriptor = -1, image, .path = ""};
    return accept_or_close(file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    file->elf = NULL;
    accept_or_close(file);
}

struct span elf_build_id(Elf *elf)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return size > 0 ? (struct span){id, (size_t)size} : (struct span){0};
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

Elf_Scn *elf_code_section_at(Elf *elf, uint64_t address, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_flags & SHF_EXECINSTR &&
            address - header->sh_addr < header->sh_size)
            return section;
    return NULL;
}

struct span elf_section_bytes(Elf_Scn *section)
{
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : (struct span){0};
}
