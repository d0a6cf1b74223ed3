# Makes the program export the functions that include/tranche/ declares, for plug-ins, and no others. The linker
# also keeps link-time optimisation from dropping them.
file(GLOB PUBLIC_HEADERS CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tranche/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PUBLIC_HEADERS})

set(EXPORTS "")
foreach(header ${PUBLIC_HEADERS})
    file(READ ${header} text)
    string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_ ]*[ *][a-z][a-z_]*\\(" declarations "${text}")
    list(FILTER declarations EXCLUDE REGEX "^\n(static|extern|typedef) ")
    list(TRANSFORM declarations REPLACE ".*[ *]([a-z_]+)\\($" "\\1")
    list(APPEND EXPORTS ${declarations})
endforeach()

set(EXPORTS_FILE ${PROJECT_BINARY_DIR}/exports.list)
file(CONFIGURE OUTPUT ${EXPORTS_FILE} CONTENT "{ @EXPORTS@; };\n" @ONLY)
target_link_options(tranche PRIVATE LINKER:--dynamic-list=${EXPORTS_FILE})
set_property(TARGET tranche APPEND PROPERTY LINK_DEPENDS ${EXPORTS_FILE})
