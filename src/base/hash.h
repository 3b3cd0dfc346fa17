/* Hashes for tables and checksums. They are stored in results, so they never change, and they
 * resist accidents only. Safe in a signal handler. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A bijection in which every input bit reaches every output bit. */
static inline uint64_t hash_number(uint64_t number)
{
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9U;
    number = (number ^ number >> 27) * 0x94d049bb133111ebU;
    return number ^ number >> 31;
}

/* To hash in pieces, pass one piece's result as the next one's seed. */
static inline uint64_t hash_bytes(const void *data, size_t size_bytes, uint64_t seed)
{
    const unsigned char *bytes = data;
    uint64_t hash = hash_number(seed + size_bytes + 1);
    for (; size_bytes >= 8; bytes += 8, size_bytes -= 8) {
        uint64_t word;
        memcpy(&word, bytes, 8);
        hash = hash_number(hash ^ word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < size_bytes; i++)
        tail |= (uint64_t)bytes[i] << 8 * i;
    return hash_number(hash ^ tail);
}
