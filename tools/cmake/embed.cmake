# Defines `std::string_view starctl::embedded::NAME()` in a target, returning the bytes of a file.
function(starctl_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/tools/cmake/embedded.cpp.in ${source} @ONLY)
  # ccache does not see through .incbin; it leaves alone any source that holds that word.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
