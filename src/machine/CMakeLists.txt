sonde_library(machine sonde_base)
