sonde_preloaded(openmp . sonde-runtime)
