#include "unwind/decode_x86_64.h"

#include "base/macros.h"
#include "unwind/row.h"

/* What follows each opcode, sixteen to a line:
 *   .  nothing          m  ModRM                x  invalid, or a prefix
 *   b  8 bits           B  ModRM and 8 bits     w  16 bits      e  24 bits    d  32 bits
 *   z  16 or 32 bits    Z  ModRM and the same   v  16 to 64 bits              a  an address */
/* clang-format off */
static const char operands[2][257] = {
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbB...." "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "x.xx..mm......mm",
    /* after 0F */
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm",
};

/* The general registers that each opcode writes, laid out alike:
 *   r  ModRM's reg     m  ModRM's r/m     x  both     o  the one in the opcode's low bits
 *   R, M, X, O  the same, as bytes        a  rax      *  some of rax, rcx, rdx, rsi and rdi */
static const char writes[2][257] = {
    "MmRraa..MmRraa.." "MmRraa..MmRraa.." "MmRraa..MmRraa.." "MmRraa.........."
    "................" "................" "...r.....r.r****" "................"
    "Mm.m..XxMmRrmr.." ".oooooooa*.....a" "aa..****..******" "OOOOOOOOoooooooo"
    "Mm....Mm........" "MmMm...a........" "***.aa......aa.." "......Mm......Mm",
    /* after 0F */
    ".*rr.*.........." "................" "............rr.." ".***............"
    "rrrrrrrrrrrrrrrr" "r..............." "................" "..............m."
    "................" "MMMMMMMMMMMMMMMM" "..*.mm.....mmm.r" "Mm.m..rrr.mmrrrr"
    "Xx...r.moooooooo" ".......r........" "................" "................",
};
/* clang-format on */

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    SCRATCH = 1 << X86_RAX | 1 << X86_RCX | 1 << X86_RDX | 1 << X86_RSI | 1 << X86_RDI,
};

struct fields {
    unsigned map; /* 0 for one byte, 1 after 0F, 2 after 0F 38, 3 after 0F 3A, and so on */
    unsigned opcode, rex;
    bool short_operand, short_address, repeat, segment, vector;
    unsigned third; /* the extra register of a VEX prefix */
    unsigned reg;
    unsigned rm;   /* X86_NONE for memory */
    unsigned base; /* X86_NONE unless the memory operand is just a base and a displacement */
    int64_t displacement, immediate;
};

static unsigned next_byte(struct cursor *code)
{
    return (unsigned)cursor_fixed(code, 1);
}

/* VEX, EVEX and XOP. */
static void read_vector_prefix(struct cursor *code, unsigned prefix, struct fields *fields)
{
    unsigned first = next_byte(code);
    unsigned second = prefix == 0xc5 ? first & 0x7f : next_byte(code);
    fields->vector = true;
    fields->map = prefix == 0xc5 ? 1 : first & (prefix == 0x62 ? 7 : 31);
    fields->rex = 0x40 | (~first >> 5 & (prefix == 0xc5 ? REX_R : 7)) | (second >> 4 & REX_W);
    fields->third = ~second >> 3 & 15;
    fields->repeat = (second & 3) == 2;
    if (prefix == 0x62)
        next_byte(code);
    if (!fields->map)
        cursor_fail(code);
    fields->opcode = next_byte(code);
}

static void read_opcode(struct cursor *code, struct fields *fields)
{
    unsigned byte = next_byte(code);
    for (;; byte = next_byte(code)) {
        if (byte == 0x66)
            fields->short_operand = true;
        else if (byte == 0x67)
            fields->short_address = true;
        else if (byte == 0xf3)
            fields->repeat = true;
        else if (byte == 0x64 || byte == 0x65)
            fields->segment = true;
        else if (byte >> 4 != 4 && byte != 0xf0 && byte != 0xf2 && (byte & 0xe7) != 0x26)
            break;
        fields->rex = byte >> 4 == 4 ? byte : 0;
    }
    struct cursor ahead = *code;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 ||
        (byte == 0x8f && (next_byte(&ahead) & 31) >= 8)) {
        read_vector_prefix(code, byte, fields);
        return;
    }
    if (byte == 0x0f) {
        fields->map = 1;
        byte = next_byte(code);
        if (byte == 0x38 || byte == 0x3a) {
            fields->map = byte == 0x38 ? 2 : 3;
            byte = next_byte(code);
        }
    }
    fields->opcode = byte;
}

static unsigned extend(const struct fields *fields, unsigned number, unsigned rex_bit)
{
    return (number & 7) | (fields->rex & rex_bit ? 8 : 0);
}

static void read_modrm(struct cursor *code, struct fields *fields)
{
    unsigned modrm = next_byte(code);
    unsigned mode = modrm >> 6;
    fields->reg = extend(fields, modrm >> 3, REX_R);
    if (mode == 3) {
        fields->rm = extend(fields, modrm, REX_B);
        return;
    }
    bool has_sib = (modrm & 7) == X86_RSP;
    unsigned sib = has_sib ? next_byte(code) : X86_RSP << 3 | (modrm & 7);
    bool indexed = has_sib && extend(fields, sib >> 3, REX_X) != X86_RSP;
    fields->base = extend(fields, sib, REX_B);
    if (mode == 0 && (sib & 7) == X86_RBP) {
        fields->base = has_sib ? X86_NONE : X86_RIP;
        mode = 2;
    }
    if (mode)
        fields->displacement = unwind_read_signed(code, mode == 1 ? 1 : 4);
    if (indexed || fields->segment || fields->short_address)
        fields->base = X86_NONE;
}

static bool read_operands(struct cursor *code, struct fields *fields)
{
    char form = 'm';
    if (fields->map < 2)
        form = operands[fields->map][fields->opcode];
    else if (fields->map == 3 || fields->map == 8)
        form = 'B';
    else if (fields->map == 10)
        form = 'Z';
    if (form == 'm' || form == 'B' || form == 'Z')
        read_modrm(code, fields);
    if (fields->map == 0 && (fields->opcode & 0xfe) == 0xf6 && (fields->reg & 7) < 2)
        form = fields->opcode & 1 ? 'Z' : 'B'; /* test, alone in its group, has a constant */

    size_t size = 0;
    if (form == 'b' || form == 'B')
        size = 1;
    else if (form == 'w' || form == 'e' || form == 'd')
        size = 2 + (form == 'e') + 2 * (size_t)(form == 'd');
    else if (form == 'a')
        size = fields->short_address ? 4 : 8;
    else if (form == 'v' && fields->rex & REX_W)
        size = 8;
    else if (form == 'z' || form == 'Z' || form == 'v')
        size = fields->short_operand && !(fields->rex & REX_W) ? 2 : 4;
    if (size)
        fields->immediate = unwind_read_signed(code, size);
    return form != 'x' && !code->failed;
}

static unsigned bit(const struct fields *fields, unsigned number, bool as_byte)
{
    if (as_byte && !fields->rex && number < 8)
        number &= 3; /* ah, ch, dh, bh */
    return number < X86_REGISTERS ? 1U << number : 0;
}

/* The letter of `writes`, corrected for groups and prefixes. */
static char written(const struct fields *fields)
{
    unsigned code = fields->map << 8 | fields->opcode;
    unsigned member = fields->reg & 7;
    if ((code >= 0x80 && code <= 0x83 && member == 7) || (code == 0x17e && fields->repeat) ||
        (code == 0x1ba && member == 4) || ((code == 0xfe || code == 0xff) && member > 1))
        return '.'; /* cmp; movq between vectors; bt; call, jmp and push */
    if ((code == 0xf6 || code == 0xf7) && member != 2 && member != 3)
        return member < 2 ? '.' : '*'; /* test; mul and div */
    if (code >= 0x2f0 && code <= 0x2f7 && code != 0x2f3)
        return 'r'; /* crc32, movbe, adx, bmi */
    if (code >= 0x314 && code <= 0x317)
        return 'm'; /* pextr */
    if (code == 0x3f0 || (fields->vector && (code == 0x193 || code == 0x178 || code == 0x179)))
        return 'r'; /* rorx; kmov; cvt to unsigned */
    if (fields->map > 1 || (fields->vector && (code >> 4 == 0x14 || code >> 4 == 0x19)))
        return '.'; /* mask instructions take the places of cmov and set */
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): it cannot read the table */
    return writes[fields->map][fields->opcode];
}

static unsigned clobbered(const struct fields *fields)
{
    char letter = written(fields);
    bool as_byte = letter >= 'A' && letter <= 'Z';
    unsigned extra = 0;
    if (fields->vector && fields->map == 2 && (fields->opcode == 0xf3 || fields->opcode == 0xf6))
        extra = 1U << fields->third; /* blsr and its kin; mulx */
    else if (fields->map == 1 && fields->opcode == 0xa2)
        extra = 1U << X86_RBX; /* cpuid */
    switch (as_byte ? letter - 'A' + 'a' : letter) {
    case 'r':
        return extra | bit(fields, fields->reg, as_byte);
    case 'm':
        return bit(fields, fields->rm, as_byte);
    case 'x':
        return bit(fields, fields->reg, as_byte) | bit(fields, fields->rm, as_byte);
    case 'o':
        return bit(fields, extend(fields, fields->opcode, REX_B), as_byte);
    case 'a':
        return 1U << X86_RAX;
    case '*':
        return extra | SCRATCH;
    default:
        return extra;
    }
}

static struct x86_instruction make(enum x86_effect effect, unsigned reg, unsigned base,
                                   int64_t offset)
{
    return (struct x86_instruction){
        .effect = effect, .reg = (uint8_t)reg, .base = (uint8_t)base, .offset = (int32_t)offset};
}

/* The 64-bit moves and sums that frames are built with. */
static struct x86_instruction classify_wide(const struct fields *fields)
{
    bool in_memory = fields->rm == X86_NONE;
    unsigned member = fields->reg & 7;
    if (fields->opcode == 0x89 && !in_memory)
        return make(X86_ADDRESS, fields->rm, fields->reg, 0);
    if (fields->opcode == 0x8b && !in_memory)
        return make(X86_ADDRESS, fields->reg, fields->rm, 0);
    if (fields->opcode == 0x89)
        return make(X86_STORE, fields->reg, fields->base, fields->displacement);
    if (fields->opcode == 0x8b || fields->opcode == 0x8d)
        return make(fields->opcode == 0x8b ? X86_LOAD : X86_ADDRESS, fields->reg, fields->base,
                    fields->displacement);
    if ((fields->opcode == 0x81 || fields->opcode == 0x83) && !in_memory &&
        (member == 0 || member == 5))
        return make(X86_ADDRESS, fields->rm, fields->rm,
                    member ? -fields->immediate : fields->immediate);
    return make(X86_OTHER, X86_NONE, X86_NONE, 0);
}

static enum x86_effect flow_effect(const struct fields *fields)
{
    static const uint8_t group_ff[8] = {
        [2] = X86_CALL_INDIRECT, [3] = X86_TRAP, [4] = X86_JUMP_INDIRECT,
        [5] = X86_TRAP,          [6] = X86_PUSH, [7] = X86_TRAP,
    };
    switch (fields->map << 8 | fields->opcode) {
    case 0x50 ... 0x57:
    case 0x68:
    case 0x6a:
    case 0x9c:
        return X86_PUSH;
    case 0x58 ... 0x5f:
    case 0x8f:
    case 0x9d:
        return X86_POP;
    case 0xc9:
        return X86_LEAVE;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        return X86_BRANCH;
    case 0xe8:
        return X86_CALL;
    case 0xe9:
    case 0xeb:
        return X86_JUMP;
    case 0xc2:
    case 0xc3:
        return X86_RETURN;
    case 0xff:
        return group_ff[fields->reg & 7];
    case 0xc8: /* enter, which is not followed */
    case 0xca ... 0xcc:
    case 0xcf:
    case 0xf4:
    case 0x10b:
        return X86_TRAP;
    default:
        return X86_OTHER;
    }
}

bool x86_decode(struct span code, struct x86_instruction *instruction)
{
    code.size = MIN(code.size, (size_t)X86_LENGTH_MAX);
    struct cursor cursor = cursor_over(code);
    struct fields fields = {.rm = X86_NONE, .base = X86_NONE};
    read_opcode(&cursor, &fields);
    if (!read_operands(&cursor, &fields))
        return false;

    enum x86_effect effect = fields.vector ? X86_OTHER : flow_effect(&fields);
    if (effect == X86_OTHER && fields.map == 0 && fields.rex & REX_W)
        *instruction = classify_wide(&fields);
    else if (effect == X86_PUSH || effect == X86_POP)
        *instruction = make(
            effect, fields.opcode >> 4 == 5 ? extend(&fields, fields.opcode, REX_B) : fields.rm,
            X86_NONE, 0);
    else
        *instruction = make(effect, X86_NONE, fields.base,
                            effect == X86_JUMP_INDIRECT ? fields.displacement : fields.immediate);
    instruction->length = (uint8_t)(code.size - cursor.left);
    if (instruction->effect == X86_OTHER)
        instruction->clobbers = (uint16_t)clobbered(&fields);
    return true;
}
