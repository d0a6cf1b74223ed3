# What `cmake --install` copies, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS tranche)
install(DIRECTORY include/tranche TYPE INCLUDE)
install(FILES packaging/tranche.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME tranche
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion.zsh RENAME _tranche DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES docs/reference/job.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/tranche)
install(DIRECTORY docs examples TYPE DOC)
install(FILES CHANGELOG.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)

# Only the package sets up a service. The files under /etc are its owner's alone, since they hold passwords.
set(ONLY_PACKAGED COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/tranche.service DESTINATION lib/systemd/system ${ONLY_PACKAGED})
install(FILES packaging/tranche.sysusers RENAME tranche.conf DESTINATION lib/sysusers.d ${ONLY_PACKAGED})
install(FILES packaging/completion.zsh RENAME _tranche DESTINATION share/zsh/vendor-completions ${ONLY_PACKAGED})
install(FILES packaging/tranche.env DESTINATION /etc/tranche PERMISSIONS OWNER_READ OWNER_WRITE ${ONLY_PACKAGED})
install(DIRECTORY DESTINATION /etc/tranche/jobs ${ONLY_PACKAGED})

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Tranche project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "message-driven batch worker for PostgreSQL")
set(CPACK_PACKAGE_DESCRIPTION "Runs batch jobs with Spring Batch's model and tables, takes work from Kafka,
and loads each record into PostgreSQL exactly once.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
