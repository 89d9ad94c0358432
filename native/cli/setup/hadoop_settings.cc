#include "cli/setup/hadoop_settings.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "cli/common/json_text.h"

namespace stripeline::cli {
namespace {

using HadoopProperties = std::map<std::string, std::string>;

HadoopProperties ForDataNodes(const HadoopSetup& setup) {
  HadoopProperties properties{{"dfs.datanode.plugins", "io.stripeline.hdfs.StripelinePlugin"}};
  if (!setup.socket.empty()) properties["dfs.datanode.stripeline.socket"] = setup.socket;
  return properties;
}

HadoopProperties ForClients(const HadoopSetup& setup) {
  HadoopProperties properties{{"fs.hdfs.impl", "io.stripeline.hdfs.client.StripelineFileSystem"}};
  if (!setup.tls_ca.empty()) properties["stripeline.client.tls.ca"] = setup.tls_ca;
  return properties;
}

std::string PropertiesXml(const HadoopProperties& properties) {
  std::string xml;
  for (const auto& [name, value] : properties) {
    std::string text;
    for (const char each : value) {
      text += each == '&'   ? "&amp;"
              : each == '<' ? "&lt;"
              : each == '>' ? "&gt;"
                            : std::string(1, each);
    }
    xml += fmt::format("<property>\n  <name>{}</name>\n  <value>{}</value>\n</property>\n", name,
                       text);
  }
  return xml;
}

std::string ShellWord(const std::string& text) {
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? R"('\'')" : std::string(1, each);
  return word + "'";
}

}  // namespace

std::string HadoopSettingsText(const HadoopSetup& setup) {
  return fmt::format(
      R"(# 1. In hadoop-env.sh. A DataNode that has the plugin's name but not the jar does not start.
export HADOOP_CLASSPATH="${{HADOOP_CLASSPATH:+$HADOOP_CLASSPATH:}}"{}

<!-- 2. In each DataNode's hdfs-site.xml. If it names plugins already, add ours after a comma. -->
{}
<!-- 3. For degraded reads and writes, in the core-site.xml of clients that have the jar. -->
{})",
      ShellWord(setup.jar), PropertiesXml(ForDataNodes(setup)), PropertiesXml(ForClients(setup)));
}

std::string HadoopSettingsJson(const HadoopSetup& setup) {
  return JsonText(
      {{"jar", setup.jar}, {"datanode", ForDataNodes(setup)}, {"client", ForClients(setup)}});
}

}  // namespace stripeline::cli
