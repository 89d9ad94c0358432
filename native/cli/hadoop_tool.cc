#include "cli/hadoop_tool.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace stripeline::cli {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return value == nullptr ? "" : value;
}

std::string Program(const char* home_variable, const std::string& name) {
  const std::string home = Environment(home_variable);
  return home.empty() ? name : home + "/bin/" + name;
}

Result<std::string> FindJar() {
  std::error_code error;
  std::string jar = Environment("STRIPELINE_JAR");
  if (jar.empty()) {
    jar = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
          "lib/stripeline-hdfs-plugin.jar";
  }
  if (fs::is_regular_file(jar, error)) return jar;
  return MakeError(ErrorCode::kNotFound, "{} is missing; set STRIPELINE_JAR to that jar's path",
                   jar);
}

}  // namespace

Error RunHadoopTool(const std::string& main_class, const std::vector<std::string>& arguments) {
  SL_ASSIGN(const std::string jar, FindJar());
  const std::string class_path = Environment("STRIPELINE_HADOOP_CLASSPATH");
  std::vector<std::string> words{Program("HADOOP_HOME", "hadoop"), "jar", jar, main_class};
  if (!class_path.empty())
    words = {Program("JAVA_HOME", "java"), "-cp", class_path + ":" + jar, main_class};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  // HDFS's names are UTF-8, and under cron's locale Java would garble them.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  ::setenv("LC_ALL", "C.UTF-8", /*replace=*/1);
  ::execvp(pointers.front(), pointers.data());
  const Error error = ErrnoError(ErrorCode::kNotFound, "cannot run " + words.front());
  return {error.code,
          error.message + "; set HADOOP_HOME, or JAVA_HOME and STRIPELINE_HADOOP_CLASSPATH"};
}

}  // namespace stripeline::cli
