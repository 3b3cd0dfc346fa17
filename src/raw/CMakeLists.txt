sonde_library(raw sonde_base external::zstd)
