#include "cli/operate/doctor_command.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/common/output.h"
#include "cli/hadoop/hadoop_tool.h"
#include "cli/operate/cluster_checks.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::cli {
namespace {

// Report.java of the doctor's package gives the form. Hadoop's scripts may print lines before it.
Result<nlohmann::json> AskJava(const char* tool, const std::optional<std::string>& class_path) {
  SL_ASSIGN(const std::string output,
            CaptureHadoopTool(std::string("io.stripeline.hdfs.doctor.") + tool, {}, class_path));
  const std::string_view text = Trimmed(output);
  nlohmann::json report =
      nlohmann::json::parse(text.substr(text.rfind('\n') + 1), nullptr, /*allow_exceptions=*/false);
  if (report.contains("findings") && report.contains("datanodes")) return report;
  return Error{ErrorCode::kProtocol, "Java ended without a report, and its messages are above"};
}

// Takes Java's findings, with helpers' names for the DataNodes that have one.
void TakeHdfsFindings(const nlohmann::json& report, const Roster& roster, bool expects_helpers,
                      Findings& findings) {
  std::map<std::string, const wire::HelperStatus*> by_datanode;
  if (roster.status) {
    for (const wire::HelperStatus& each : roster.status->helpers()) {
      by_datanode[LowerCase(each.helper().datanode_address())] = &each;
    }
  }
  std::map<std::string, std::string> names;
  for (const nlohmann::json& datanode : report.at("datanodes")) {
    const std::string name = datanode.at("name");
    auto found = by_datanode.find(LowerCase(name));
    if (found == by_datanode.end()) found = by_datanode.find(datanode.at("address"));
    if (found != by_datanode.end()) {
      names[name] = found->second->helper().name();
    } else if (const auto on_host = roster.Select({name.substr(0, name.rfind(':'))}, {});
               on_host.ok() && !datanode.at("attached")) {
      names[name] = on_host->front();
    } else if (roster.status && expects_helpers && datanode.at("attached")) {
      findings.Add({"helpers", "the DataNode's helper is not registered with this coordinator",
                    "Set its coordinator, and give it a name of its own. Its log names the cause."},
                   name);
    }
  }
  for (const nlohmann::json& each : report.at("findings")) {
    const std::string node = each.at("node");
    findings.Add({each.at("check"), each.at("problem"), each.at("remedy"), each.at("note")},
                 names.contains(node) ? names.at(node) : node);
  }
}

Findings CheckJars(const std::string& class_path) {
  Findings findings;
  const Result<nlohmann::json> report = AskJava("JarCheck", class_path);
  if (report.ok()) {
    TakeHdfsFindings(*report, {}, /*expects_helpers=*/false, findings);
  } else {
    findings.Add({"hadoop", report.error().message,
                  "Give what `hadoop classpath` prints, and set JAVA_HOME."});
  }
  return findings;
}

// Returns whether HDFS has live DataNodes.
bool CheckHdfs(const DoctorArguments& arguments, const Roster& roster, Findings& findings) {
  if (arguments.no_hdfs) return false;
  const Result<nlohmann::json> report =
      AskJava(arguments.uninstall ? "UninstallCheck" : "HdfsCheck", std::nullopt);
  if (report.ok()) {
    TakeHdfsFindings(*report, roster, !arguments.uninstall, findings);
    return !report->at("datanodes").empty();
  }
  const bool has_no_hadoop = report.error().code == ErrorCode::kNotFound;
  findings.Add({"hadoop", "HDFS was not checked: " + report.error().message,
                "Run this on a host with Hadoop's client. Where there is no HDFS, add --no-hdfs.",
                has_no_hadoop && !arguments.uninstall});
  return false;
}

Result<Findings> CheckInstallation(const ClusterArguments& cluster,
                                   const rpc::CoordinatorAddress& coordinator,
                                   const DoctorArguments& arguments) {
  SL_ASSIGN(const Roster roster, Roster::Fetch(cluster, coordinator));
  SL_ASSIGN(std::vector<std::string> names, roster.Select(arguments.nodes, {}));
  Findings findings;
  if (roster.silence) {
    const bool is_refusal = IsCertificateRefusal(roster.silence->code);
    findings.Add({is_refusal ? "certificates" : "coordinator", roster.silence->message,
                  arguments.uninstall
                      ? "Start it once more, or held groups and volumes go unseen."
                      : "Until it answers, helpers plan alone, and most checks are left out."});
  }
  bool has_datanodes = CheckHdfs(arguments, roster, findings);
  if (arguments.uninstall) {
    CheckDependents(roster, coordinator.tls, findings);
    return findings;
  }
  if (roster.status) {
    for (const wire::HelperStatus& each : roster.status->helpers()) {
      has_datanodes |= !each.helper().datanode_id().empty();
    }
    CheckStatus(*roster.status, has_datanodes, findings);
    CheckCoordinators(coordinator, findings);
  }
  if (names.empty()) {
    for (const auto& [name, member] : roster.members) names.push_back(name);
  } else {
    findings.KeepOnly(names);
  }
  CheckHelpers(roster, names, coordinator.tls, findings);
  return findings;
}

}  // namespace

int RunDoctor(const ClusterArguments& cluster, const DoctorArguments& arguments) {
  const auto print = [&cluster](const Findings& findings) {
    return Print(cluster.json ? findings.Json() : findings.Text(),
                 findings.ok() ? kExitSuccess : kExitFailure);
  };
  if (arguments.hadoop_classpath) {
    if (Trimmed(*arguments.hadoop_classpath).empty())
      return Fail(kExitUsage, "--hadoop-classpath is empty; give what `hadoop classpath` prints",
                  cluster.json);
    return print(CheckJars(*arguments.hadoop_classpath));
  }
  return WithCoordinator(cluster, [&](const rpc::CoordinatorAddress& coordinator) {
    const Result<Findings> findings = CheckInstallation(cluster, coordinator, arguments);
    return findings.ok() ? print(*findings)
                         : Fail(kExitFailure, findings.error().message, cluster.json);
  });
}

}  // namespace stripeline::cli
