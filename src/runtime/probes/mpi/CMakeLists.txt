sonde_preloaded(mpi . sonde-runtime sonde_mpiabi)

# A call passes through several files, and costs much less if they are optimized together.
include(CheckIPOSupported)
check_ipo_supported(RESULT supported)
set_target_properties(sonde-mpi PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${supported})
# Wide loads of fields that were just stored one by one would stall.
target_compile_options(sonde-mpi PRIVATE -fno-tree-slp-vectorize)
