pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS *_test.c support/*.c)
add_executable(tranche_tests ${TEST_SOURCES})
target_compile_definitions(tranche_tests PRIVATE
    TRANCHE_BINARY="$<TARGET_FILE:tranche>" TRANCHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tranche_tests PRIVATE tranche_parts PkgConfig::CRITERION)
add_dependencies(tranche_tests tranche)
