# Builds the statements and the console into the program. Sets EMBEDDED_SOURCES to the generated sources.
set(EMBEDDED_SOURCES)

# Sets `variable` to a text file's content as a C string, and configures again when the file changes.
function(read_as_c_string path variable)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
    set(${variable} "\"${bytes}\"" PARENT_SCOPE)
endfunction()

# Each sql/FOLDER/NAME.sql becomes the string SQL_FOLDER_NAME, declared in the generated "sql/FOLDER.h".
# SQL_FOLDER lists a folder's strings in name order and ends with NULL.
file(GLOB_RECURSE sql_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sql/*.sql)
set(sql_folders)
foreach(path IN LISTS sql_files)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    cmake_path(GET path STEM name)
    string(TOUPPER "SQL_${folder}_${name}" symbol)
    read_as_c_string(${path} text)
    list(APPEND sql_folders ${folder})
    string(APPEND declarations_${folder} "extern const char ${symbol}[];\n")
    string(APPEND definitions_${folder} "const char ${symbol}[] = ${text};\n")
    string(APPEND members_${folder} "${symbol}, ")
endforeach()

list(REMOVE_DUPLICATES sql_folders)
foreach(folder IN LISTS sql_folders)
    string(TOUPPER "SQL_${folder}" list)
    set(stem ${PROJECT_BINARY_DIR}/generated/sql/${folder})
    file(CONFIGURE OUTPUT ${stem}.h
         CONTENT "#pragma once\n${declarations_${folder}}extern const char *const ${list}[];\n")
    file(CONFIGURE OUTPUT ${stem}.c
         CONTENT "${definitions_${folder}}const char *const ${list}[] = {${members_${folder}}0};\n")
    list(APPEND EMBEDDED_SOURCES ${stem}.c)
endforeach()

# CONSOLE_FILES holds the name and the text of each file of the console, and ends with NULLs.
file(GLOB console_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/worker/http/console/*)
set(entries)
foreach(path IN LISTS console_files)
    cmake_path(GET path FILENAME name)
    read_as_c_string(${path} text)
    string(APPEND entries "{\"${name}\", ${text}},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/console.c
     CONTENT "const char *const CONSOLE_FILES[][2] = {${entries}{0}};\n")
list(APPEND EMBEDDED_SOURCES ${PROJECT_BINARY_DIR}/generated/console.c)
