sonde_library(store sonde_base external::sqlite external::zstd)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/schema.sql)
set_source_files_properties(tables.c PROPERTIES OBJECT_DEPENDS ${schema}
                                                COMPILE_DEFINITIONS SCHEMA_PATH="${schema}")
