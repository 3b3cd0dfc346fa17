sonde_library(mpiabi ${CMAKE_DL_LIBS})
