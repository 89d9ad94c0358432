# The C API of volumes, for our own programs. libstripeline.so compiles it once more.
stripeline_library(stripeline_volumes PUBLIC stripeline_reads)
stripeline_tests(volume_client_test stripeline_volumes)
