# Each commands/NAME.c defines command_NAME; the table of them is written here.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.c)
foreach(file ${command_files})
  cmake_path(GET file STEM name)
  string(APPEND COMMAND_DECLARATIONS "extern const struct command command_${name};\n")
  string(APPEND COMMAND_ENTRIES "    &command_${name},\n")
endforeach()
configure_file(command_table.c.in command_table.c @ONLY)

# Commands may use any of the common libraries.
file(GLOB libraries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/common/*/CMakeLists.txt
     ${PROJECT_SOURCE_DIR}/proto/CMakeLists.txt)
list(TRANSFORM libraries REPLACE "^.*/([^/]+)/CMakeLists.txt$" "\\1")

stowage_library(cli USES ${libraries} simulator)
target_sources(stowage_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/command_table.c)
stowage_program(stowage cli)

# Under this name on the PATH, it is `kubectl stowage`.
add_custom_command(TARGET stowage POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink stowage
                   $<TARGET_FILE_DIR:stowage>/kubectl-stowage)
