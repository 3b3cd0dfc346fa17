/* Follows a path through a function, keeping each register as a sum of a constant and a register's
 * value at the start of the path. From the function's start to the current instruction, that gives
 * the frame as it was built; from there to a return, as it will be taken down. */
#include "unwind/code.h"

#include "base/macros.h"
#include "unwind/decode_x86_64.h"

enum {
    INSTRUCTIONS_MAX = 16384,
    PENDING_MAX = 12,
    VISITED_BITS = 13,
    CALL_LENGTH_MAX = 7,
    PRESERVED = 1 << X86_RBX | 1 << X86_RBP | 0xf000,
};

static const uint8_t dwarf_number[X86_REGISTERS] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
/* In the order of unwind_preserved. */
static const uint8_t preserved[UNWIND_PRESERVED] = {X86_RBX, X86_RBP, 12, 13, 14, 15};

enum value_kind {
    UNKNOWN,
    SUM,    /* base + offset */
    LOADED, /* the word at that address */
};

struct value {
    uint8_t kind, base;
    int32_t offset;
};

struct path {
    uint64_t address;
    struct value registers[X86_REGISTERS];
    struct value saved_at[UNWIND_PRESERVED]; /* where their first values were stored */
};

struct search {
    struct unwind_code code;
    uint64_t goal; /* 0 for any return */
    struct path path;
    /* The first path that ended in an indirect jump, which is a tail call or a switch. */
    struct path indirect;
    /* Branches not yet taken. The oldest are forgotten. */
    struct path pending[PENDING_MAX];
    unsigned pending_top, pending_count;
    uint64_t visited[(1 << VISITED_BITS) / 64];
};

/* Up to `size` bytes of code, in place or in `spare`. */
static struct span fetch(struct unwind_code code, uint64_t address, uint8_t *spare, size_t size)
{
    if (code.module) {
        struct cursor bytes = unwind_cursor_at(code.module, address);
        return cursor_take(&bytes, MIN(size, bytes.left));
    }
    if (code.target->read(code.target, address, spare, size))
        return (struct span){spare, size};
    size = MIN(size, 4096 - address % 4096);
    return (struct span){spare, code.target->read(code.target, address, spare, size) ? size : 0};
}

static bool decode_at(struct unwind_code code, uint64_t address, struct x86_instruction *decoded)
{
    uint8_t spare[X86_LENGTH_MAX];
    return x86_decode(fetch(code, address, spare, sizeof spare), decoded);
}

bool unwind_code_follows_call(struct unwind_code code, uint64_t address, uint64_t *callee)
{
    /* A direct call is five bytes, and is tried first because it says the most. */
    static const uint8_t lengths[] = {5, 2, 3, 6, 4, 7};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        uint8_t spare[CALL_LENGTH_MAX];
        struct span bytes = fetch(code, address - lengths[i], spare, lengths[i]);
        struct x86_instruction call;
        if (!bytes.size || (bytes.data[0] != 0xe8 && bytes.data[0] != 0xff) ||
            !x86_decode(bytes, &call) || call.length != lengths[i])
            continue;
        *callee = call.effect == X86_CALL ? address + (uint64_t)(int64_t)call.offset : 0;
        if (call.effect == X86_CALL_INDIRECT ||
            (call.effect == X86_CALL && (!code.module || unwind_segment_at(code.module, *callee))))
            return true;
    }
    return false;
}

uint64_t unwind_code_through_stub(struct unwind_code code, uint64_t address)
{
    uint64_t next = address;
    struct x86_instruction jump;
    /* The jump may come after an endbr64. */
    for (unsigned i = 0; i < 2 && decode_at(code, next, &jump); i++) {
        next += jump.length;
        if (jump.effect == X86_JUMP_INDIRECT && jump.base == X86_RIP) {
            uint8_t spare[8];
            struct cursor slot =
                cursor_over(fetch(code, next + (uint64_t)(int64_t)jump.offset, spare, 8));
            return slot.left == 8 ? cursor_fixed(&slot, 8) : address;
        }
        if (jump.effect != X86_OTHER)
            break;
    }
    return address;
}

bool unwind_code_new_thread(struct unwind_code code, const struct unwind_registers *registers,
                            bool *in_clone)
{
    /* glibc ends the tables of clone and clone3 before: syscall; test %rax,%rax; jl; jz; ret */
    static const uint8_t start[] = {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c};
    static const uint8_t boundaries[] = {2, 5, 7};
    *in_clone = false;
    for (size_t i = 0; i < LENGTH(boundaries) && registers->interrupted && !*in_clone; i++) {
        uint8_t spare[8];
        struct span bytes = fetch(code, registers->value[UNWIND_PC] - boundaries[i], spare, 8);
        *in_clone = bytes.size == 8 && memcmp(bytes.data, start, sizeof start) == 0 &&
                    bytes.data[7] == 0x74;
    }
    return *in_clone && unwind_register_known(registers, UNWIND_RAX) &&
           registers->value[UNWIND_RAX] == 0;
}

static struct value first_value(unsigned number)
{
    return (struct value){SUM, (uint8_t)number, 0};
}

static bool same_sum(struct value a, struct value b)
{
    return a.kind == SUM && b.kind == SUM && a.base == b.base && a.offset == b.offset;
}

static struct value sum(const struct path *path, unsigned base, int32_t offset)
{
    struct value value = base < X86_REGISTERS ? path->registers[base] : (struct value){UNKNOWN};
    if ((value.kind != SUM && offset) ||
        __builtin_add_overflow(value.offset, offset, &value.offset))
        value.kind = UNKNOWN;
    return value;
}

static void store(struct path *path, unsigned number, struct value address)
{
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++)
        if (address.kind == SUM && path->saved_at[i].kind == UNKNOWN &&
            same_sum(sum(path, number, 0), first_value(preserved[i])))
            path->saved_at[i] = address;
}

static void load(struct path *path, unsigned number, struct value address)
{
    struct value value = {address.kind == SUM ? LOADED : UNKNOWN, address.base, address.offset};
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++)
        if (same_sum(path->saved_at[i], address))
            value = first_value(preserved[i]);
    if (number < X86_REGISTERS)
        path->registers[number] = value;
}

static void pop(struct path *path, unsigned number)
{
    struct value top = path->registers[X86_RSP];
    path->registers[X86_RSP] = sum(path, X86_RSP, 8);
    load(path, number, top);
}

static void emulate(struct path *path, const struct x86_instruction *instruction)
{
    unsigned clobbers = instruction->clobbers;
    unsigned number = instruction->reg;
    switch (instruction->effect) {
    case X86_PUSH:
        store(path, number, sum(path, X86_RSP, -8));
        path->registers[X86_RSP] = sum(path, X86_RSP, -8);
        break;
    case X86_POP:
        pop(path, number);
        break;
    case X86_LEAVE:
        path->registers[X86_RSP] = path->registers[X86_RBP];
        pop(path, X86_RBP);
        break;
    case X86_ADDRESS:
        /* A register that is added to is probably a loop's, and the path takes each loop once. */
        if (number == instruction->base && number != X86_RSP && instruction->offset)
            clobbers = 1U << number;
        else
            path->registers[number] = sum(path, instruction->base, instruction->offset);
        break;
    case X86_LOAD:
        load(path, number, sum(path, instruction->base, instruction->offset));
        break;
    case X86_STORE:
        store(path, number, sum(path, instruction->base, instruction->offset));
        break;
    case X86_CALL:
    case X86_CALL_INDIRECT:
        clobbers = 0xffff & ~(PRESERVED | 1 << X86_RSP);
        break;
    default:
        break;
    }
    for (; clobbers; clobbers &= clobbers - 1)
        path->registers[__builtin_ctz(clobbers)].kind = UNKNOWN;
}

static bool first_visit(struct search *search, uint64_t address)
{
    uint64_t index = address * 0x9e3779b97f4a7c15U >> (64 - VISITED_BITS);
    uint64_t before = search->visited[index / 64];
    search->visited[index / 64] |= UINT64_C(1) << index % 64;
    return search->visited[index / 64] != before;
}

/* Goes the way that skips the most code without passing the goal, and keeps the other for later. */
static void branch(struct search *search, uint64_t destination)
{
    struct path *path = &search->path;
    if (!first_visit(search, destination))
        return;
    search->pending_top = (search->pending_top + 1) % PENDING_MAX;
    search->pending_count = MIN(search->pending_count + 1, (unsigned)PENDING_MAX);
    struct path *other = &search->pending[search->pending_top];
    *other = *path;
    bool take = destination > path->address && (!search->goal || destination <= search->goal);
    (take ? path : other)->address = destination;
}

static bool backtrack(struct search *search)
{
    if (!search->pending_count)
        return false;
    search->path = search->pending[search->pending_top];
    search->pending_top = (search->pending_top + PENDING_MAX - 1) % PENDING_MAX;
    search->pending_count--;
    return true;
}

/* Takes one instruction, and returns whether the path goes on. */
static bool advance(struct search *search, const struct x86_instruction *instruction)
{
    struct path *path = &search->path;
    path->address += instruction->length;
    uint64_t destination = path->address + (uint64_t)(int64_t)instruction->offset;
    switch (instruction->effect) {
    case X86_BRANCH:
        branch(search, destination);
        return true;
    case X86_JUMP:
        path->address = destination;
        return first_visit(search, destination);
    case X86_JUMP_INDIRECT:
        if (!search->indirect.address)
            search->indirect = *path;
        return false;
    case X86_RETURN:
    case X86_TRAP:
        return false;
    default:
        emulate(path, instruction);
        return true;
    }
}

/* Finds a path from `start` to `goal`, or to a return if that is 0. With `settle`, a path to an
 * indirect jump will do if there is no other. */
__attribute__((noinline)) static bool find_path(struct unwind_code code, uint64_t start,
                                                uint64_t goal, bool settle, struct path *found)
{
    struct search search = {.code = code, .goal = goal, .path.address = start};
    for (unsigned number = 0; number < X86_REGISTERS; number++)
        search.path.registers[number] = first_value(number);
    for (unsigned steps = 0; steps < INSTRUCTIONS_MAX; steps++) {
        struct x86_instruction instruction;
        bool decoded = decode_at(code, search.path.address, &instruction);
        if (goal ? search.path.address == goal : decoded && instruction.effect == X86_RETURN) {
            *found = search.path;
            return true;
        }
        if (!(decoded && advance(&search, &instruction)) && !backtrack(&search))
            break;
    }
    *found = search.indirect;
    return settle && found->address;
}

static struct unwind_place at_offset(int64_t offset)
{
    return (struct unwind_place){.kind = UNWIND_AT_OFFSET, .offset = offset};
}

bool unwind_code_prologue(struct unwind_code code, uint64_t start, uint64_t pc, bool inside,
                          struct unwind_row *row)
{
    /* Once SP has been aligned or moved by a variable amount, a copy of it leads to the frame. */
    static const uint8_t bases[] = {X86_RSP, X86_RBP, X86_RBX, 12, 13, 14, 15, 11,
                                    10,      9,       8,       7,  6,  2,  1,  0};
    struct path path;
    if (!pc || !find_path(code, start, pc, inside, &path))
        return false;
    const uint8_t *base = bases;
    while (path.registers[*base].kind != SUM || path.registers[*base].base != X86_RSP)
        if (++base == bases + LENGTH(bases))
            return false;

    *row = unwind_row_plain(dwarf_number[*base], 8 - (int64_t)path.registers[*base].offset);
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++) {
        struct unwind_place *place = &row->places[unwind_preserved[i]];
        if (path.saved_at[i].kind == SUM && path.saved_at[i].base == X86_RSP)
            *place = at_offset((int64_t)path.saved_at[i].offset - 8);
        else if (!same_sum(path.registers[preserved[i]], first_value(preserved[i])))
            place->kind = UNWIND_UNDEFINED;
    }
    return true;
}

bool unwind_code_epilogue(struct unwind_code code, uint64_t pc, struct unwind_row *row)
{
    struct path path;
    if (!find_path(code, pc, 0, true, &path) || path.registers[X86_RSP].kind != SUM)
        return false;
    struct value sp = path.registers[X86_RSP];
    *row = unwind_row_plain(dwarf_number[sp.base], (int64_t)sp.offset + 8);
    for (unsigned i = 0; i < UNWIND_PRESERVED; i++) {
        struct unwind_place *place = &row->places[unwind_preserved[i]];
        struct value value = path.registers[preserved[i]];
        if (value.kind == LOADED && value.base == sp.base)
            *place = at_offset(value.offset - row->cfa.offset);
        else if (value.kind != SUM)
            place->kind = UNWIND_UNDEFINED;
        else if (!same_sum(value, first_value(preserved[i])))
            *place = (struct unwind_place){UNWIND_IS_REGISTER, dwarf_number[value.base],
                                           .offset = value.offset};
    }
    return true;
}
