#pragma once

#include <string>
#include <vector>

#include <optional>
#include "base/result.h"

namespace stripeline::cli {

// The absolute path of the plugin's jar.
Result<std::string> FindJar();

// Replaces this process with a class of our jar, on the site's Hadoop class path: that in
// STRIPELINE_HADOOP_CLASSPATH, or else the `hadoop` command's. It returns only if it cannot.
Error RunHadoopTool(const std::string& main_class, const std::vector<std::string>& arguments);

// Runs such a class to its end, and returns its standard output whatever its exit status. A
// `class_path` takes the place of the site's. kNotFound if there is no Hadoop or no Java.
Result<std::string> CaptureHadoopTool(const std::string& main_class,
                                      const std::vector<std::string>& arguments,
                                      const std::optional<std::string>& class_path = std::nullopt);

}  // namespace stripeline::cli
