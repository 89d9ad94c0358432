# The C API of the write index, for its tests. libstripeline.so compiles it once more.
stripeline_library(stripeline_index PUBLIC stripeline_reads)
stripeline_tests(index_test stripeline_index)
