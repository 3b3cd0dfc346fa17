sonde_preloaded(openmp . sonde-runtime)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_link_options(sonde-openmp PRIVATE LINKER:--version-script=${versions})
set_target_properties(sonde-openmp PROPERTIES LINK_DEPENDS ${versions})
