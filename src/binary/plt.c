/* Names a stub of the procedure linkage table by the slot that it jumps through. The file's machine
 * decides, not ours, since a result may be finalized elsewhere. */
#include "base/text.h"
#include "binary/internal.h"

/* jmp *disp32(%rip), after an optional endbr64 and bnd prefix. */
static uint64_t slot_x86_64(struct span stub, uint64_t address)
{
    size_t at = stub.size >= 4 && memcmp(stub.data, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += at < stub.size && stub.data[at] == 0xf2;
    struct cursor code = cursor_over(stub);
    cursor_take(&code, at);
    if (cursor_fixed(&code, 2) != 0x25ff)
        return 0;
    return address + at + 6 + (uint64_t)(int32_t)cursor_fixed(&code, 4);
}

/* adrp x16, page; ldr x17, [x16, #offset] */
static uint64_t slot_aarch64(struct span stub, uint64_t address)
{
    struct cursor code = cursor_over(stub);
    uint64_t adrp = cursor_fixed(&code, 4);
    uint64_t load = cursor_fixed(&code, 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages = (pages ^ 0x100000) - 0x100000;
    return (address & ~UINT64_C(0xfff)) + (pages << 12) + (load >> 10 & 0xfff) * 8;
}

static const char *relocation_target(struct binary *binary, const GElf_Shdr *relocations,
                                     const GElf_Rela *relocation)
{
    if (!GELF_R_SYM(relocation->r_info)) { /* an indirect function of this very file */
        struct code_range range;
        const struct elf_symbol *resolver =
            binary_symbol_at(binary, (uint64_t)relocation->r_addend, &range);
        return resolver ? resolver->name : NULL;
    }
    Elf_Scn *table = elf_getscn(binary->main.elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(binary->main.elf, header.sh_link, symbol.st_name);
}

static const char *slot_target(struct binary *binary, uint64_t slot)
{
    static const char *const sections[] = {".rela.plt", ".rela.dyn"};
    for (size_t i = 0; slot && i < LENGTH(sections); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_section_named(binary->main.elf, sections[i], &header);
        Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
        GElf_Rela relocation;
        for (int j = 0; data && gelf_getrela(data, j, &relocation); j++)
            if (relocation.r_offset == slot)
                return relocation_target(binary, &header, &relocation);
    }
    return NULL;
}

const char *binary_plt_name(struct binary *binary, uint64_t address, struct code_range *range)
{
    Elf *elf = binary->main.elf;
    GElf_Ehdr file;
    GElf_Shdr header;
    size_t names;
    if (!gelf_getehdr(elf, &file) || !elf_code_section_at(elf, address, &header) ||
        elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    const char *section = elf_strptr(elf, names, header.sh_name);
    if (!section || !text_starts_with(section, ".plt"))
        return NULL;

    uint64_t size = header.sh_entsize == 8 ? 8 : 16;
    uint64_t start = address - (address - header.sh_addr) % size;
    struct span stub = binary_code(binary, start, start + size);
    const char *target =
        slot_target(binary, file.e_machine == EM_X86_64    ? slot_x86_64(stub, start)
                            : file.e_machine == EM_AARCH64 ? slot_aarch64(stub, start)
                                                           : 0);
    *range = (struct code_range){start, start + size};
    return arena_format(&binary->arena, "%s@plt",
                        target ? binary_symbol_name(&binary->arena, target).name : "stub");
}
