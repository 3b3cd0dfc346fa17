sonde_library(query sonde_store sonde_binary external::sqlite m)
