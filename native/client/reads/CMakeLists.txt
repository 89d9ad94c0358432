# The C API, for our own programs and tests. libstripeline.so compiles it once more.
stripeline_library(stripeline_reads PUBLIC stripeline_wire)
stripeline_tests(reads_test stripeline_reads)
