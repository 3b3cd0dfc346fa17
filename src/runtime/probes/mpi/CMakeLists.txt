sonde_preloaded(mpi . sonde-runtime sonde_mpiabi)
