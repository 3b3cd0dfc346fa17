sonde_library(advice sonde_query m)
