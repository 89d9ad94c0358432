# libstripeline.so loads into other people's processes, so it needs nothing but libc.

add_subdirectory(index)
add_subdirectory(reads)
add_subdirectory(volumes)

# FindJNI insists on AWT, which headless JDKs lack, and only the headers are needed.
find_program(JAVAC javac HINTS "$ENV{JAVA_HOME}/bin" REQUIRED)
file(REAL_PATH "${JAVAC}" javac_path)
cmake_path(GET javac_path PARENT_PATH jdk_bin)
find_path(JNI_INCLUDE_DIR jni.h HINTS "${jdk_bin}/../include" REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc index/*.cc reads/*.cc volumes/*.cc)
list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
set(borrowed base/address.cc base/file.cc base/result.cc base/text.cc base/utf8.cc base/wait.cc
  wire/connection_pool.cc wire/frame.cc wire/frame_reader.cc wire/socket.cc
  wire/tls/credentials.cc wire/tls/principal.cc wire/tls/tls.cc wire/tls/tls_session.cc wire/tls/x509.cc)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/native/")

add_library(stripeline_client SHARED ${sources} ${borrowed})
# Its field numbers go by the same names as those in reads/.
set_source_files_properties(volumes/messages.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(stripeline_client PROPERTIES
  OUTPUT_NAME stripeline
  CXX_VISIBILITY_PRESET hidden
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_include_directories(stripeline_client PRIVATE "${PROJECT_SOURCE_DIR}/native")
target_include_directories(stripeline_client SYSTEM PRIVATE
  "${JNI_INCLUDE_DIR}" "${JNI_INCLUDE_DIR}/linux")
target_link_libraries(stripeline_client PRIVATE fmt::fmt-header-only ${STATIC_SSL} ${STATIC_CRYPTO}
  Threads::Threads ${CMAKE_DL_LIBS})
# The host's OpenSSL settings may load modules that were built for another copy of it.
target_compile_definitions(stripeline_client PRIVATE STRIPELINE_OWN_OPENSSL)
# A JVM cannot load a sanitized library.
target_compile_options(stripeline_client PRIVATE -ffunction-sections -fno-sanitize=all)
target_link_options(stripeline_client PRIVATE -fno-sanitize=all -static-libgcc -static-libstdc++ -s
  "LINKER:--as-needed,--gc-sections,--no-undefined,-z,nodelete"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

configure_file(stripeline.h "${STRIPELINE_OUTPUT_DIR}/include/stripeline.h" COPYONLY)
