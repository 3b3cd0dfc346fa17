sonde_library(unwind ${CMAKE_DL_LIBS})
