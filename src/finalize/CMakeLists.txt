sonde_library(finalize sonde_base sonde_binary sonde_raw sonde_store pthread)
