/* The extent of each entry of .eh_frame, which even a stripped file has for every function. */
#include <dwarf.h>

#include "binary/internal.h"

enum {
    FORMAT_MASK = 0x0f,
    BASE_MASK = 0x70
};

static uint64_t take_encoded(struct cursor *cursor, uint64_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_uleb128:
        return cursor_unsigned(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_signed(cursor);
    case DW_EH_PE_udata2:
        return cursor_fixed(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_fixed(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_fixed(cursor, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_fixed(cursor, 4);
    default:
        return cursor_fixed(cursor, 8);
    }
}

static uint64_t address_encoding(const Dwarf_CIE *common)
{
    struct cursor data =
        cursor_over((struct span){common->augmentation_data, common->augmentation_data_size});
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_fixed(&data, 1);
        if (*letter == 'L')
            cursor_take(&data, 1);
        if (*letter == 'P')
            take_encoded(&data, cursor_fixed(&data, 1));
    }
    return DW_EH_PE_absptr;
}

void binary_load_unwind_ranges(struct binary *binary)
{
    if (binary->has_unwind_ranges)
        return;
    binary->has_unwind_ranges = true;
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(binary->main.elf, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const unsigned char *ident = (const unsigned char *)elf_getident(binary->main.elf, NULL);
    if (!data || !data->d_buf || !ident)
        return;

    Dwarf_CFI_Entry entry;
    Dwarf_CFI_Entry common;
    Dwarf_Off next;
    Dwarf_Off unused;
    for (Dwarf_Off offset = 0; dwarf_next_cfi(ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint64_t encoding = address_encoding(&common.cie);
        struct cursor body =
            cursor_over((struct span){entry.fde.start, (size_t)(entry.fde.end - entry.fde.start)});
        uint64_t start = take_encoded(&body, encoding);
        uint64_t size = take_encoded(&body, encoding);
        if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
            start += header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        if (!body.failed && start < start + size)
            vector_push(&binary->unwind_ranges, (struct code_range){start, start + size});
    }
    vector_sort(&binary->unwind_ranges, code_range_compare);
}
