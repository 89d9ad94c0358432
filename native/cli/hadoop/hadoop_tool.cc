#include "cli/hadoop/hadoop_tool.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/file.h"
#include "base/installation.h"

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

Result<std::vector<std::string>> ToolWords(const std::string& main_class,
                                           const std::vector<std::string>& arguments,
                                           const std::optional<std::string>& given_class_path) {
  SL_ASSIGN(const std::string jar, FindJar());
  const std::string class_path =
      given_class_path.value_or(Environment("STRIPELINE_HADOOP_CLASSPATH"));
  std::vector<std::string> words{Program("HADOOP_HOME", "hadoop"), "jar", jar, main_class};
  if (!class_path.empty())
    words = {Program("JAVA_HOME", "java"), "-cp", class_path + ":" + jar, main_class};
  words.insert(words.end(), arguments.begin(), arguments.end());
  // HDFS's names are UTF-8, and under cron's locale Java would garble them.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  ::setenv("LC_ALL", "C.UTF-8", /*replace=*/1);
  return words;
}

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

Error CannotRun(const std::string& program) {
  const Error error = ErrnoError(ErrorCode::kNotFound, "cannot run " + program);
  return {error.code,
          error.message + "; set HADOOP_HOME, or JAVA_HOME and STRIPELINE_HADOOP_CLASSPATH"};
}

}  // namespace

Result<std::string> FindJar() {
  std::string jar = Environment("STRIPELINE_JAR");
  if (jar.empty()) jar = ShippedFile("stripeline-hdfs-plugin.jar");
  std::error_code error;
  if (fs::is_regular_file(jar, error)) return fs::absolute(jar, error).string();
  return MakeError(ErrorCode::kNotFound, "{} is missing; set STRIPELINE_JAR to that jar's path",
                   jar);
}

Error RunHadoopTool(const std::string& main_class, const std::vector<std::string>& arguments) {
  SL_ASSIGN(std::vector<std::string> words, ToolWords(main_class, arguments, std::nullopt));
  const std::vector<char*> pointers = PointersTo(words);
  ::execvp(pointers.front(), pointers.data());
  return CannotRun(words.front());
}

Result<std::string> CaptureHadoopTool(const std::string& main_class,
                                      const std::vector<std::string>& arguments,
                                      const std::optional<std::string>& class_path) {
  SL_ASSIGN(std::vector<std::string> words, ToolWords(main_class, arguments, class_path));
  const std::vector<char*> pointers = PointersTo(words);
  const Fd output(::memfd_create("output", MFD_CLOEXEC));
  if (!output.valid()) return ErrnoError(ErrorCode::kBusy, "cannot make a file in memory");

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int failure =
      ::posix_spawnp(&child, pointers.front(), &actions, nullptr, pointers.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) return CannotRun(words.front());
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }

  SL_ASSIGN(const uint64_t bytes, FileSize(output));
  std::vector<uint8_t> text(bytes);
  SL_TRY(ReadAt(output, 0, text));
  return std::string(text.begin(), text.end());
}

}  // namespace stripeline::cli
