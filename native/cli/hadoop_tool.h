#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace stripeline::cli {

// Replaces this process with a class of our jar, on the site's Hadoop class path: that in
// STRIPELINE_HADOOP_CLASSPATH, or else the `hadoop` command's. It returns only if it cannot.
Error RunHadoopTool(const std::string& main_class, const std::vector<std::string>& arguments);

}  // namespace stripeline::cli
