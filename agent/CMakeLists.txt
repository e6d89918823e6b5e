# The agent compiles core/ for itself: without sanitizers, and with libc as its only shared library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/core/*.cpp)
add_executable(starctl-agent ${sources})
starctl_batch(starctl-agent)
starctl_expose_folder(starctl-agent PRIVATE agent)
starctl_expose_folder(starctl-agent PRIVATE core)
target_compile_options(starctl-agent PRIVATE -ffunction-sections -fdata-sections)
target_link_options(starctl-agent PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--gc-sections,--as-needed)
target_link_libraries(starctl-agent PRIVATE ${HWLOC_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS})
