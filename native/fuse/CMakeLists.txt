stripeline_library(stripeline_fuse PUBLIC stripeline_volumes PRIVATE PkgConfig::FUSE)
