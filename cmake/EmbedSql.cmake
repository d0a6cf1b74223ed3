# Turns each sql/FOLDER/NAME.sql into the string SQL_FOLDER_NAME, declared in the generated "sql/FOLDER.h".
# SQL_FOLDER lists a folder's strings in name order and ends with NULL. Sets EMBEDDED_SQL to the sources.
file(GLOB_RECURSE sql_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sql/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sql_files})

set(sql_folders)
foreach(path IN LISTS sql_files)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    cmake_path(GET path STEM name)
    string(TOUPPER "SQL_${folder}_${name}" symbol)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
    list(APPEND sql_folders ${folder})
    string(APPEND declarations_${folder} "extern const char ${symbol}[];\n")
    string(APPEND definitions_${folder} "const char ${symbol}[] = \"${bytes}\";\n")
    string(APPEND members_${folder} "${symbol}, ")
endforeach()

list(REMOVE_DUPLICATES sql_folders)
set(EMBEDDED_SQL)
foreach(folder IN LISTS sql_folders)
    string(TOUPPER "SQL_${folder}" list)
    set(stem ${PROJECT_BINARY_DIR}/generated/sql/${folder})
    file(CONFIGURE OUTPUT ${stem}.h
         CONTENT "#pragma once\n${declarations_${folder}}extern const char *const ${list}[];\n")
    file(CONFIGURE OUTPUT ${stem}.c
         CONTENT "${definitions_${folder}}const char *const ${list}[] = {${members_${folder}}0};\n")
    list(APPEND EMBEDDED_SQL ${stem}.c)
endforeach()
