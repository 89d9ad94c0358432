# libstripeline.so loads into other people's processes, so it needs nothing but libc.

# FindJNI insists on AWT, which headless JDKs lack, and only the headers are needed.
find_program(JAVAC javac HINTS "$ENV{JAVA_HOME}/bin" REQUIRED)
file(REAL_PATH "${JAVAC}" javac_path)
cmake_path(GET javac_path PARENT_PATH jdk_bin)
find_path(JNI_INCLUDE_DIR jni.h HINTS "${jdk_bin}/../include" REQUIRED)

add_library(stripeline_client SHARED jni_binding.cc packet_socket.cc)
set_target_properties(stripeline_client PROPERTIES
  OUTPUT_NAME stripeline
  CXX_VISIBILITY_PRESET hidden
  LINKER_LANGUAGE C
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_include_directories(stripeline_client PRIVATE "${PROJECT_SOURCE_DIR}/native")
target_include_directories(stripeline_client SYSTEM PRIVATE
  "${JNI_INCLUDE_DIR}" "${JNI_INCLUDE_DIR}/linux")
# A JVM cannot load a sanitized library.
target_compile_options(stripeline_client PRIVATE -fno-exceptions -fno-rtti -fno-sanitize=all)
target_link_options(stripeline_client PRIVATE -fno-sanitize=all -static-libgcc
  "LINKER:--as-needed,--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
