sonde_library(collect sonde_machine sonde_raw sonde_base)
