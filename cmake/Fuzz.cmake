# Each tests/fuzz/NAME_fuzz.c becomes the libFuzzer program NAME_fuzz. scripts/fuzz builds and runs them.
option(TRANCHE_FUZZ "Build the fuzzers (needs clang)" OFF)

file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS tests/fuzz/*_fuzz.c)

if(TRANCHE_FUZZ)
    target_compile_options(tranche_parts PRIVATE -fsanitize=fuzzer-no-link)
    target_compile_definitions(tranche_parts PRIVATE FUZZING)
    add_library(fuzz_support OBJECT tests/fuzz/reading.c tests/support/transcript.c)
    target_link_libraries(fuzz_support PUBLIC tranche_parts)

    foreach(source ${FUZZ_SOURCES})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE tranche_parts fuzz_support)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
elseif(TRANCHE_TESTS)
    # Compiled and linted with the tests, so that they keep up with the code.
    add_library(fuzz_targets OBJECT tests/fuzz/reading.c ${FUZZ_SOURCES})
    target_link_libraries(fuzz_targets PRIVATE tranche_parts)
endif()
