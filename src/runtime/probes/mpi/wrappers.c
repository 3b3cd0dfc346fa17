/* Turns each row of the table into MPI_name and PMPI_name. Fortran bindings and other tools call
 * the second; whichever is reached first counts the call. */
#include "runtime/probes/mpi/shapes.h"

#define _ UNUSED_ROLE

#define ARITY(...) FOURTEENTH(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n

#define WORDS_1(type) type word1
#define WORDS_2(type) WORDS_1(type), type word2
#define WORDS_3(type) WORDS_2(type), type word3
#define WORDS_4(type) WORDS_3(type), type word4
#define WORDS_5(type) WORDS_4(type), type word5
#define WORDS_6(type) WORDS_5(type), type word6
#define WORDS_7(type) WORDS_6(type), type word7
#define WORDS_8(type) WORDS_7(type), type word8
#define WORDS_9(type) WORDS_8(type), type word9
#define WORDS_10(type) WORDS_9(type), type word10
#define WORDS_11(type) WORDS_10(type), type word11
#define WORDS_12(type) WORDS_11(type), type word12
#define WORDS_13(type) WORDS_12(type), type word13

#define WRAPPER(symbol, name, arity, profiling_name, large_counts)                                 \
    PROBE_EXPORT int symbol(WORDS_##arity(mpi_word));                                              \
    int symbol(WORDS_##arity(mpi_word))                                                            \
    {                                                                                              \
        static struct mpi_entry entry = {NULL, &signature_##name, profiling_name, large_counts};   \
        mpi_word                                                                                   \
            words[1 + ((arity) <= MPI_FEW_ARGUMENTS ? MPI_FEW_ARGUMENTS : MPI_MOST_ARGUMENTS)] = { \
                0, WORDS_##arity()};                                                               \
        return mpi_intercept(&entry, words, PROBE_CALLER);                                         \
    }

#define WRAPPERS(name, suffix, arity, large_counts)               \
    WRAPPER(MPI_##name##suffix, name, arity, false, large_counts) \
    WRAPPER(PMPI_##name##suffix, name, arity, true, large_counts)

#define CALL(name, shape, ...)                                           \
    static struct mpi_signature signature_##name = {                     \
        {"MPI_" #name}, mpi_##shape, ARITY(__VA_ARGS__), {__VA_ARGS__}}; \
    WRAPPERS(name, , ARITY(__VA_ARGS__), false)

#define COUNTED(name, shape, ...)  \
    CALL(name, shape, __VA_ARGS__) \
    WRAPPERS(name, _c, ARITY(__VA_ARGS__), true)

#include "runtime/probes/mpi/table.h"
