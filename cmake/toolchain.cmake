find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave members at their defaults on purpose, hence the one exception.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
                    -Wimplicit-fallthrough -Wno-missing-field-initializers -Werror)
# GCC 12 reports overlaps that cannot happen inside std::string's own operator+ (its bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# It takes the files of a batch (layers.cmake) for headers, which could be included twice.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

set(STARCTL_SANITIZERS "" CACHE STRING "A list for -fsanitize=, such as address,undefined")

# Everything but the agent links this: the agent must start on hosts that have no sanitizer runtime.
add_library(sanitizers INTERFACE)
if(STARCTL_SANITIZERS)
  target_compile_options(sanitizers INTERFACE -fsanitize=${STARCTL_SANITIZERS} -fno-sanitize-recover=all
                                              -fno-omit-frame-pointer)
  target_link_options(sanitizers INTERFACE -fsanitize=${STARCTL_SANITIZERS})
endif()
