pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS *_test.c support/*.c model/*.c)
add_executable(tranche_tests ${TEST_SOURCES})
target_compile_definitions(tranche_tests PRIVATE
    TRANCHE_BINARY="$<TARGET_FILE:tranche>" TRANCHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tranche_tests PRIVATE tranche_parts PkgConfig::CRITERION)
add_dependencies(tranche_tests tranche tranche_reference)

# The tests build the plug-ins themselves; this gives their sources the project's warnings, and the linter their flags.
add_library(plugin_sources OBJECT plugin/fixture.c ${PROJECT_SOURCE_DIR}/examples/plugin/accounts.c)
target_include_directories(plugin_sources PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_library(lagging_broker MODULE messaging/lagging_broker.c)
target_link_libraries(lagging_broker PRIVATE PkgConfig::LIBS ${CMAKE_DL_LIBS})
set_source_files_properties(messaging/topics_test.c PROPERTIES
    COMPILE_DEFINITIONS TRANCHE_LAGGING_BROKER="${CMAKE_CURRENT_BINARY_DIR}/liblagging_broker.so")
add_dependencies(tranche_tests lagging_broker)
