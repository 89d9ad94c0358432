#include "cli/plan/plan_command.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "cli/plan/plan_file.h"
#include "plan/choice.h"

namespace stripeline::cli {
namespace {

struct Answer {
  Candidate chosen;
  std::string reason;
  std::vector<Candidate> compared;
};

std::string ReasonFor(const Candidate& chosen, const std::vector<Candidate>& compared) {
  const auto any = [&compared](auto test) {
    return std::any_of(compared.begin(), compared.end(), test);
  };
  const auto faster = [&](const Candidate& each) {
    return each.cost.seconds < chosen.cost.seconds;
  };
  if (!any(faster)) return "no scheme is faster";
  const bool saves_crossings = any([&](const Candidate& each) {
    return faster(each) && each.cost.cross_rack_bytes > chosen.cost.cross_rack_bytes;
  });
  return saves_crossings ? "it is within 5% of the fastest, with the fewest bytes between racks"
                         : "it is within 5% of the fastest, and simpler";
}

Result<Answer> Solve(const PlanQuestion& question) {
  SL_ASSIGN(Plan plan, PlanRepair(question.scheme, question.task, question.topology));
  Cost cost = EstimateCost(plan, question.topology);
  Answer answer{{std::move(plan), std::move(cost)}, "the file asks for it"};
  SL_ASSIGN(answer.compared, CompareSchemes(question.task, question.topology));
  if (question.scheme == kAutoScheme) answer.reason = ReasonFor(answer.chosen, answer.compared);
  return answer;
}

nlohmann::json Summary(const Candidate& candidate) {
  return {{"scheme", candidate.plan.scheme},
          {"seconds", candidate.cost.seconds},
          {"network_bytes", candidate.cost.network_bytes},
          {"cross_rack_bytes", candidate.cost.cross_rack_bytes},
          {"bottleneck", candidate.cost.bottleneck}};
}

std::string AnswerJson(const Answer& answer) {
  nlohmann::json object = Summary(answer.chosen);
  object["reason"] = answer.reason;
  object["transfers"] = nlohmann::json::array();
  for (const Transfer& each : answer.chosen.cost.transfers) {
    object["transfers"].push_back({{"from", each.from}, {"to", each.to}, {"bytes", each.bytes}});
  }
  for (const Candidate& each : answer.compared) object["compared"].push_back(Summary(each));
  return JsonText(object);
}

std::string Mebibytes(uint64_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / kMiB);
}

// Senders in the order of their steps, so that a chain reads from top to bottom.
std::string Diagram(const Candidate& chosen, const Topology& topology) {
  std::map<std::string, size_t> order;
  size_t width = 0;
  for (const Step& step : chosen.plan.steps) {
    order.emplace(step.node, order.size());
    width = std::max(width, step.node.size());
  }
  std::vector<Transfer> transfers = chosen.cost.transfers;
  std::stable_sort(transfers.begin(), transfers.end(), [&](const Transfer& a, const Transfer& b) {
    return order.at(a.from) < order.at(b.from);
  });
  std::string text;
  for (const Transfer& each : transfers) {
    const std::string& from_rack = topology.HostOf(each.from).rack;
    const std::string& to_rack = topology.HostOf(each.to).rack;
    const std::string arrow = fmt::format(" {} ", Mebibytes(each.bytes));
    const std::string line =
        from_rack == to_rack ? fmt::format("  {:>{}} {:-^18}> {}", each.from, width, arrow, each.to)
                             : fmt::format("  {:>{}} {:=^18}> {:<{}}  {} to {}", each.from, width,
                                           arrow, each.to, width, from_rack, to_rack);
    text += Printable(line) + '\n';
  }
  return text;
}

std::string AnswerText(const Answer& answer, const Topology& topology) {
  const Candidate& chosen = answer.chosen;
  std::string text =
      fmt::format("{} takes {:.3f} s. It was chosen because {}.\n\n{}\n", chosen.plan.scheme,
                  chosen.cost.seconds, answer.reason, Diagram(chosen, topology));
  constexpr std::string_view kRow = "{} {:<15}{:>10}{:>14}{:>15}  {}\n";
  text += fmt::format(kRow, ' ', "scheme", "seconds", "traffic", "between racks", "limit");
  for (const auto& [plan, cost] : answer.compared) {
    text += fmt::format(kRow, plan.scheme == chosen.plan.scheme ? '*' : ' ', plan.scheme,
                        fmt::format("{:.3f}", cost.seconds), Mebibytes(cost.network_bytes),
                        Mebibytes(cost.cross_rack_bytes), Printable(cost.bottleneck));
  }
  return text;
}

int RunPlan(const std::string& path, bool json) {
  const Result<PlanQuestion> question = ReadPlanFile(path);
  if (!question.ok()) return Fail(kExitFailure, question.error().message, json);
  const Result<Answer> answer = Solve(*question);
  if (!answer.ok()) return Fail(kExitFailure, answer.error().Within(path).message, json);
  return Print(json ? AnswerJson(*answer) : AnswerText(*answer, question->topology), kExitSuccess);
}

}  // namespace

void AddPlanCommand(CLI::App& app, int& exit_status) {
  CLI::App* command = app.add_subcommand("plan", "Plan one repair with no cluster, and say why");
  const CLI::Option* file =
      command->add_option("FILE", "The code, hosts and link rates, as JSON")->required();
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
  command->callback([file, json, &exit_status] {
    exit_status = RunPlan(file->as<std::string>(), json->as<bool>());
  });
}

}  // namespace stripeline::cli
