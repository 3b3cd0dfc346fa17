sonde_preloaded(mpi . sonde-runtime sonde_mpiabi)

# A call passes through several files, and costs much less if they are optimized together.
include(CheckIPOSupported)
check_ipo_supported(RESULT supported)
set_target_properties(sonde-mpi PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${supported})
# Wide loads of fields that were just stored one by one would stall.
target_compile_options(sonde-mpi PRIVATE -fno-tree-slp-vectorize)
# `rep stos` and `rep movs` take longer to start than our small structs take to write.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set(inline_stores -mtune=skylake)
    target_link_options(sonde-mpi PRIVATE ${inline_stores})
    target_compile_options(sonde-mpi PRIVATE ${inline_stores})
endif()
