#include "binary/disassembly.h"

#include <stdio.h>

#ifdef SONDE_HAVE_ZYDIS
#include <Zydis/Zydis.h>

const char *disassembly_obstacle(const char *architecture)
{
    return strcmp(architecture, "x86_64") == 0 ? NULL : "sonde disassembles x86-64 code only";
}

static bool decode(struct span code, uint64_t address, struct disassembly_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded, operands)))
        return false;
    instruction->size_bytes = decoded.length;

    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    /* So that a jump's target reads the same as the address in a listing. */
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
        &formatter, &decoded, operands, decoded.operand_count_visible, instruction->text,
        sizeof instruction->text, address, NULL));
}

#else

const char *disassembly_obstacle(const char *architecture)
{
    (void)architecture;
    return "this sonde was built without a disassembler; install libzydis-dev and build it again";
}

static bool decode(struct span code, uint64_t address, struct disassembly_instruction *instruction)
{
    (void)code;
    (void)address;
    (void)instruction;
    return false;
}

#endif

void disassembly_decode(struct span code, uint64_t address,
                        struct disassembly_instruction *instruction)
{
    if (decode(code, address, instruction))
        return;
    instruction->size_bytes = 1;
    (void)snprintf(instruction->text, sizeof instruction->text, "db 0x%02x", code.data[0]);
}
