# What `cmake --install` and `cpack` deliver. Nothing installed refers to its prefix or to the
# checkout: the sample catalog is inside the programs.
include(GNUInstallDirs)

set(programs stowage stowage-watcher stowage-catalog stowage-solver stowage-launcher
             stowage-interruption)
install(TARGETS ${programs})
install(FILES $<TARGET_FILE_DIR:stowage>/kubectl-stowage TYPE BIN)

# The manual pages are made from --help, so the two cannot differ.
set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(
  OUTPUT ${manual}/stowage.1.gz
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/make-manual $<TARGET_FILE_DIR:stowage> ${manual} ${programs}
  DEPENDS ${programs} ${CMAKE_CURRENT_LIST_DIR}/make-manual ${CMAKE_CURRENT_LIST_DIR}/manual.awk
  COMMENT "Making the manual pages")
add_custom_target(manual ALL DEPENDS ${manual}/stowage.1.gz)
install(DIRECTORY ${manual}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME stowage
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.zsh RENAME _stowage
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

install(FILES README.md LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy/ DESTINATION ${CMAKE_INSTALL_DATADIR}/stowage USE_SOURCE_PERMISSIONS
        PATTERN package EXCLUDE PATTERN Dockerfile EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Stowage maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes node autoscaler for EC2")
set(CPACK_PACKAGE_DESCRIPTION "Stowage buys the cheapest nodes that a cluster's pods fit on, keeps
them cheapest, and says how far from the optimum they can be.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "redis-server, bash-completion")
include(CPack)
