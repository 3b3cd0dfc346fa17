sonde_library(analyses sonde_base)
