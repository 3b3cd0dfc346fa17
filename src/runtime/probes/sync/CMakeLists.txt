sonde_preloaded(sync . sonde-runtime)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_link_options(sonde-sync PRIVATE
                        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions_x86_64.txt)
endif()
