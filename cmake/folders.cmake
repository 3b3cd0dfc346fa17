# Sets OUT to the C files matching the patterns, less those written for another architecture.
function(sonde_sources out)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    foreach(architecture x86_64 aarch64)
        if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL architecture)
            list(FILTER sources EXCLUDE REGEX "_${architecture}\\.c$")
        endif()
    endforeach()
    set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Builds this folder and its subfolders as the static library sonde_NAME, linked to the rest of
# the arguments.
function(sonde_library name)
    sonde_sources(sources *.c */*.c)
    add_library(sonde_${name} STATIC ${sources})
    target_link_libraries(sonde_${name} PUBLIC ${ARGN})
endfunction()
