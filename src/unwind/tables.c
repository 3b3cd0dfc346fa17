/* Finds a function's entry (FDE) through .eh_frame_hdr, and runs its call frame instructions up to
 * an address. The formats are those of the Linux Standard Base and of DWARF 5, section 6.4. */
#include "unwind/row.h"

enum {
    POINTER_ABSOLUTE = 0x00,
    POINTER_ULEB128 = 0x01,
    POINTER_UDATA2 = 0x02,
    POINTER_UDATA8 = 0x04,
    POINTER_SLEB128 = 0x09,
    POINTER_SDATA2 = 0x0a,
    POINTER_SDATA4 = 0x0b,
    POINTER_SDATA8 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_PC_RELATIVE = 0x10,
    POINTER_DATA_RELATIVE = 0x30,
};

enum {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
    /* These three carry an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    REMEMBERED_MAX = 6
};

/* A cursor that knows its address in the target. */
struct reader {
    struct cursor bytes;
    uint64_t end;
};

/* What a CIE says of the functions that share it. */
struct common {
    uint64_t code_factor, data_factor, return_column;
    unsigned encoding;
    bool augmented, signal_frame;
    struct reader instructions;
};

struct interpreter {
    const struct common *common;
    struct reader code;
    uint64_t location;
    struct unwind_row *row;
    const struct unwind_row *initial;
    /* The last CFA given as register and offset: either half may be changed after an expression. */
    struct unwind_place plain_cfa;
    unsigned remembered_count;
    struct unwind_row remembered[REMEMBERED_MAX];
};

static uint64_t position(const struct reader *reader)
{
    return reader->end - reader->bytes.left;
}

static struct reader reader_at(const struct unwind_module *module, uint64_t address)
{
    struct cursor bytes = unwind_cursor_at(module, address);
    return (struct reader){bytes, address + bytes.left};
}

static uint64_t read_number(struct cursor *bytes, unsigned encoding)
{
    unsigned format = encoding & POINTER_FORMAT;
    switch (format) {
    case POINTER_ABSOLUTE:
        return cursor_fixed(bytes, 8);
    case POINTER_ULEB128:
    case POINTER_SLEB128:
        return cursor_leb128(bytes, format == POINTER_SLEB128);
    case POINTER_UDATA2 ... POINTER_UDATA8:
        return cursor_fixed(bytes, (size_t)2 << (format - POINTER_UDATA2));
    case POINTER_SDATA2 ... POINTER_SDATA8:
        return (uint64_t)unwind_read_signed(bytes, (size_t)2 << (format - POINTER_SDATA2));
    default:
        cursor_fail(bytes);
        return 0;
    }
}

static uint64_t read_pointer(struct reader *reader, unsigned encoding)
{
    uint64_t base = 0;
    if ((encoding & ~POINTER_FORMAT) == POINTER_PC_RELATIVE)
        base = position(reader);
    else if (encoding & ~POINTER_FORMAT)
        cursor_fail(&reader->bytes);
    return base + read_number(&reader->bytes, encoding);
}

/* The address of the last FDE that starts at or before `address`, or 0. */
static uint64_t search_index(const struct unwind_module *module, uint64_t address)
{
    struct cursor header = unwind_cursor_at(module, module->eh_frame_hdr);
    uint64_t version = cursor_fixed(&header, 1);
    unsigned frame_encoding = (unsigned)cursor_fixed(&header, 1);
    unsigned count_encoding = (unsigned)cursor_fixed(&header, 1);
    uint64_t table_encoding = cursor_fixed(&header, 1);
    read_number(&header, frame_encoding);
    uint64_t count = read_number(&header, count_encoding);
    /* Every linker writes pairs of 32-bit offsets. */
    if (header.failed || version != 1 || count > header.left / 8 ||
        table_encoding != (POINTER_DATA_RELATIVE | POINTER_SDATA4))
        return 0;

    uint64_t found = 0;
    for (uint64_t low = 0, high = count; low < high;) {
        uint64_t middle = (low + high) / 2;
        struct cursor pair = header;
        cursor_take(&pair, middle * 8);
        if (module->eh_frame_hdr + (uint64_t)unwind_read_signed(&pair, 4) <= address) {
            found = module->eh_frame_hdr + (uint64_t)unwind_read_signed(&pair, 4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

/* The body of a CIE or FDE, after its length. */
static struct reader read_entry(const struct unwind_module *module, uint64_t address)
{
    struct reader reader = reader_at(module, address);
    uint64_t length = cursor_fixed(&reader.bytes, 4);
    if (length == UINT32_MAX)
        length = cursor_fixed(&reader.bytes, 8);
    struct cursor body = cursor_over(cursor_take(&reader.bytes, length));
    body.failed = reader.bytes.failed;
    return (struct reader){body, position(&reader)};
}

static bool read_augmentation(const char *letters, struct cursor data, struct common *common)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->encoding = (unsigned)cursor_fixed(&data, 1);
        else if (*letters == 'P')
            read_number(&data, (unsigned)cursor_fixed(&data, 1));
        else if (*letters == 'L')
            cursor_take(&data, 1);
        else if (*letters == 'S')
            common->signal_frame = true;
        else
            break;
    }
    return !data.failed;
}

static bool read_common(const struct unwind_module *module, uint64_t address, struct common *common)
{
    *common = (struct common){.instructions = read_entry(module, address)};
    struct cursor *bytes = &common->instructions.bytes;
    uint64_t id = cursor_fixed(bytes, 4);
    uint64_t version = cursor_fixed(bytes, 1);
    const char *letters = cursor_text(bytes);
    if (version == 4)
        cursor_take(bytes, 2); /* the sizes of an address and of a segment selector */
    common->code_factor = cursor_unsigned(bytes);
    common->data_factor = (uint64_t)cursor_signed(bytes);
    common->return_column = version == 1 ? cursor_fixed(bytes, 1) : cursor_unsigned(bytes);
    common->augmented = letters[0] == 'z';
    if (common->augmented) {
        struct span data = cursor_take(bytes, cursor_unsigned(bytes));
        if (!read_augmentation(letters + 1, cursor_over(data), common))
            return false;
    } else if (letters[0]) {
        return false;
    }
    return !bytes->failed && id == 0 && common->return_column < UNWIND_REGISTERS;
}

static int64_t read_factored(struct interpreter *run, bool is_signed)
{
    return (int64_t)(cursor_leb128(&run->code.bytes, is_signed) * run->common->data_factor);
}

static struct unwind_place read_expression(struct cursor *code, enum unwind_place_kind kind)
{
    struct span bytes = cursor_take(code, cursor_unsigned(code));
    return (struct unwind_place){kind, 0, (uint32_t)bytes.size, .expression = bytes.data};
}

/* A register that we do not track gets a number that is never known. */
static uint8_t read_register(struct cursor *code)
{
    uint64_t number = cursor_unsigned(code);
    return number < UNWIND_REGISTERS ? (uint8_t)number : UNWIND_REGISTERS;
}

static void define_register(struct interpreter *run, unsigned operation, unsigned number)
{
    struct cursor *code = &run->code.bytes;
    struct unwind_place place = {UNWIND_SAME};
    switch (operation) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        place.kind = UNWIND_AT_OFFSET;
        place.offset = read_factored(run, operation == CFA_OFFSET_EXTENDED_SF);
        break;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        place.kind = UNWIND_AT_OFFSET;
        place.offset = (int64_t)(0 - (uint64_t)read_factored(run, false));
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        place.kind = UNWIND_IS_OFFSET;
        place.offset = read_factored(run, operation == CFA_VAL_OFFSET_SF);
        break;
    case CFA_RESTORE_EXTENDED:
        if (run->initial && number < UNWIND_REGISTERS)
            place = run->initial->places[number];
        break;
    case CFA_UNDEFINED:
        place.kind = UNWIND_UNDEFINED;
        break;
    case CFA_SAME_VALUE:
        break;
    case CFA_REGISTER:
        place = (struct unwind_place){UNWIND_IS_REGISTER, read_register(code)};
        break;
    case CFA_EXPRESSION:
        place = read_expression(code, UNWIND_AT_EXPRESSION);
        break;
    case CFA_VAL_EXPRESSION:
        place = read_expression(code, UNWIND_IS_EXPRESSION);
        break;
    default:
        cursor_fail(code);
    }
    if (number < UNWIND_REGISTERS)
        run->row->places[number] = place;
}

static void define_cfa(struct interpreter *run, unsigned operation)
{
    struct unwind_place *cfa = &run->plain_cfa;
    if (operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF)
        cfa->base = read_register(&run->code.bytes);
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        cfa->offset = (int64_t)cursor_unsigned(&run->code.bytes);
    else if (operation != CFA_DEF_CFA_REGISTER)
        cfa->offset = read_factored(run, true);
    run->row->cfa = *cfa;
}

static void remember_or_restore(struct interpreter *run, bool remember)
{
    if (run->remembered_count == (remember ? REMEMBERED_MAX : 0)) {
        cursor_fail(&run->code.bytes);
    } else if (remember) {
        run->remembered[run->remembered_count++] = *run->row;
    } else {
        *run->row = run->remembered[--run->remembered_count];
        if (run->row->cfa.kind == UNWIND_IS_REGISTER)
            run->plain_cfa = run->row->cfa;
    }
}

static void execute(struct interpreter *run, unsigned operation)
{
    struct cursor *code = &run->code.bytes;
    switch (operation) {
    case CFA_ADVANCE_LOC ... CFA_OFFSET - 1:
        run->location += (operation - CFA_ADVANCE_LOC) * run->common->code_factor;
        break;
    case CFA_OFFSET ... CFA_RESTORE - 1:
        define_register(run, CFA_OFFSET_EXTENDED, operation - CFA_OFFSET);
        break;
    case CFA_RESTORE ... UINT8_MAX:
        define_register(run, CFA_RESTORE_EXTENDED, operation - CFA_RESTORE);
        break;
    case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
        run->location += cursor_fixed(code, (size_t)1 << (operation - CFA_ADVANCE_LOC1)) *
                         run->common->code_factor;
        break;
    case CFA_SET_LOC:
        run->location = read_pointer(&run->code, run->common->encoding);
        break;
    case CFA_REMEMBER_STATE:
    case CFA_RESTORE_STATE:
        remember_or_restore(run, operation == CFA_REMEMBER_STATE);
        break;
    case CFA_DEF_CFA ... CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_SF ... CFA_DEF_CFA_OFFSET_SF:
        define_cfa(run, operation);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        run->row->cfa = read_expression(code, UNWIND_IS_EXPRESSION);
        break;
    case CFA_GNU_ARGS_SIZE:
        cursor_unsigned(code);
        break;
    case CFA_NOP:
        break;
    default:
        define_register(run, operation, read_register(code));
    }
}

static bool interpret(struct interpreter *run, struct reader code, uint64_t address)
{
    run->code = code;
    while (run->code.bytes.left && run->location <= address)
        execute(run, (unsigned)cursor_fixed(&run->code.bytes, 1));
    return !run->code.bytes.failed;
}

bool unwind_tables_row(const struct unwind_module *module, uint64_t address, struct unwind_row *row,
                       uint64_t *function)
{
    uint64_t found = module->eh_frame_hdr ? search_index(module, address) : 0;
    if (!found)
        return false;
    struct reader entry = read_entry(module, found);
    uint64_t common_address = position(&entry);
    common_address -= cursor_fixed(&entry.bytes, 4);
    struct common common;
    if (!read_common(module, common_address, &common))
        return false;
    *function = read_pointer(&entry, common.encoding);
    uint64_t size = read_number(&entry.bytes, common.encoding);
    if (common.augmented)
        cursor_take(&entry.bytes, cursor_unsigned(&entry.bytes));
    if (entry.bytes.failed || address - *function >= size)
        return false;

    *row = (struct unwind_row){.signal_frame = common.signal_frame};
    struct interpreter run; /* no initializer, which would clear `remembered` */
    run.common = &common;
    run.location = *function;
    run.row = row;
    run.initial = NULL;
    run.plain_cfa = (struct unwind_place){UNWIND_IS_REGISTER, UNWIND_REGISTERS};
    run.remembered_count = 0;
    if (!interpret(&run, common.instructions, address))
        return false;
    struct unwind_row initial = *row;
    run.initial = &initial;
    if (!interpret(&run, entry, address))
        return false;
    row->places[UNWIND_PC] = row->places[common.return_column];
    return true;
}
