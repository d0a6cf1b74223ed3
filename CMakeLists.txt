cmake_minimum_required(VERSION 3.20)
project(tranche VERSION 0.1.0 LANGUAGES C)

option(TRANCHE_TESTS "Build the tests" OFF)
option(TRANCHE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TRANCHE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers)
add_compile_definitions(_GNU_SOURCE TRANCHE_VERSION="${PROJECT_VERSION}")
if(TRANCHE_WERROR)
    add_compile_options(-Werror)
endif()
if(TRANCHE_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET
    glib-2.0>=2.74 jansson>=2.14 libpq>=14 rdkafka>=2.0.2 libxxhash yajl zlib libzstd libcurl>=7.85 libmicrohttpd>=0.9.75)
# libcsv comes without a file for pkg-config.
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
target_link_libraries(PkgConfig::LIBS INTERFACE ${CSV_LIBRARY})
target_include_directories(PkgConfig::LIBS INTERFACE ${CSV_INCLUDE_DIR})

include(cmake/Embed.cmake)

# Everything but main(), so that tests link the same objects as the program.
file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS
    core/*.c repo/*.c items/*.c partition/*.c engine/*.c messaging/*.c worker/*.c)
list(REMOVE_ITEM SOURCES ${PROJECT_SOURCE_DIR}/worker/main.c)
add_library(tranche_parts OBJECT ${SOURCES} ${EMBEDDED_SOURCES})
target_include_directories(tranche_parts PUBLIC ${PROJECT_SOURCE_DIR} include ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tranche_parts PUBLIC PkgConfig::LIBS Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(tranche worker/main.c)
target_link_libraries(tranche PRIVATE tranche_parts)
include(cmake/Exports.cmake)

include(cmake/Package.cmake)

if(TRANCHE_TESTS)
    file(GLOB REFERENCE_SOURCES tools/reference/*.c)
    add_executable(tranche_reference ${REFERENCE_SOURCES})
    target_link_libraries(tranche_reference PRIVATE tranche_parts)

    enable_testing()
    add_subdirectory(tests)
endif()

include(cmake/Fuzz.cmake)
