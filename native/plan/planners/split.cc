#include <algorithm>
#include <map>
#include <set>

#include "plan/planners/hop_table.h"
#include "plan/planners/planners.h"
#include "plan/planners/split_builder.h"

namespace stripeline {
namespace {

constexpr int kRounds = 3;
// Hops to weigh in one round, so that a wide code gets fewer parts and not a long wait.
constexpr size_t kMaxSplitTrials = 2'000'000;

struct Branch {
  size_t from;
  size_t to;
};

// Grown from the targets, so a receiver's own branch comes before those into it.
using Tree = std::vector<Branch>;

// Gives each part the tree that adds least to a sum of high powers of the limits' loads. That sum
// follows the busiest limit, but also rewards relief of the next busiest.
class TreeDealer {
 public:
  TreeDealer(const HopTable& table, size_t sources, size_t needed)
      : table_(table), sources_(sources), needed_(needed), loads_(table.limits().size()) {}

  std::vector<Tree> Deal(size_t parts) {
    std::vector<Tree> trees(parts);
    for (int round = 0; round < kRounds; ++round) {
      for (Tree& tree : trees) {
        const double before = tree.empty() ? kUnlimited : Strain();
        for (const Branch& branch : tree) Carry(branch, -1);
        Tree grown = Grow();
        if (Strain() < before || tree.empty()) {
          tree = std::move(grown);
          continue;
        }
        for (const Branch& branch : grown) Carry(branch, -1);
        for (const Branch& branch : tree) Carry(branch, 1);
      }
    }
    return trees;
  }

 private:
  static double EighthPower(double x) {
    for (int i = 0; i < 3; ++i) x *= x;
    return x;
  }

  double Strain() const {
    double sum = 0;
    for (const double load : loads_) sum += EighthPower(load);
    return sum;
  }

  double AddedStrain(const Branch& branch) const {
    double sum = 0;
    for (const HopTable::Use& use : table_.UsesOf(branch.from, branch.to)) {
      sum += EighthPower(loads_[use.limit] + use.seconds) - EighthPower(loads_[use.limit]);
    }
    return sum;
  }

  void Carry(const Branch& branch, double times) {
    for (const HopTable::Use& use : table_.UsesOf(branch.from, branch.to)) {
      loads_[use.limit] += times * use.seconds;
    }
  }

  // The result is carried already.
  Tree Grow() {
    Tree tree;
    std::vector<size_t> inside = {sources_};
    std::vector<size_t> outside(sources_);
    for (size_t i = 0; i < sources_; ++i) outside[i] = i;
    while (tree.size() < needed_) {
      Branch best{outside.front(), inside.back()};
      double least = kUnlimited;
      for (const size_t from : outside) {
        for (const size_t to : inside) {
          const double strain = AddedStrain({from, to});
          if (strain >= least) continue;
          least = strain;
          best = {from, to};
        }
      }
      Carry(best, 1);
      tree.push_back(best);
      inside.push_back(best.from);
      std::erase(outside, best.from);
    }
    return tree;
  }

  const HopTable& table_;
  const size_t sources_;
  const size_t needed_;
  std::vector<double> loads_;  // In seconds, as if each part were the whole block.
};

size_t PartCount(const RepairProblem& problem, const std::vector<Holder>& sources) {
  const RepairTask& task = problem.task;
  std::map<std::string, size_t> blocks;
  size_t most_blocks = 0;
  for (const Holder& source : sources) most_blocks = std::max(most_blocks, ++blocks[source.node]);
  const size_t needed = problem.preferred.size();
  const size_t ports = most_blocks * (4 + task.targets.size()) + needed * task.targets.size();
  const uint64_t slices = BytesToRebuild(task) / std::max(task.slice_bytes, kMinSliceBytes);
  return std::max<size_t>(
      1, std::min<uint64_t>({SplitBuilder::kMaxParts, slices, kMaxPortsPerNode / ports,
                             kMaxSplitTrials / (needed * needed * sources.size())}));
}

}  // namespace

Result<Plan> PlanSplit(const RepairProblem& problem) {
  const std::vector<Holder>& candidates = problem.Interchangeable();
  const HopTable table(problem, candidates);
  const std::vector<Tree> trees = TreeDealer(table, candidates.size(), problem.preferred.size())
                                      .Deal(PartCount(problem, candidates));

  std::map<size_t, size_t> source_of;  // By candidate.
  std::vector<Holder> sources;
  for (const Tree& tree : trees) {
    for (const Branch& branch : tree) {
      if (source_of.emplace(branch.from, sources.size()).second) {
        sources.push_back(candidates[branch.from]);
      }
    }
  }
  source_of[candidates.size()] = sources.size();

  SplitBuilder builder(problem.task, sources, trees.size());
  for (size_t part = 0; part < trees.size(); ++part) {
    std::vector<SplitBuilder::Term> terms;
    std::vector<Holder> members;
    for (auto branch = trees[part].rbegin(); branch != trees[part].rend(); ++branch) {
      terms.push_back({source_of.at(branch->from), source_of.at(branch->to), members.size()});
      members.push_back(candidates[branch->from]);
    }
    SL_ASSIGN(const Matrix decoder, DecoderFor(problem.task, members));
    builder.AddPartialSums(part, terms, decoder);
  }
  return std::move(builder).Finish();
}

}  // namespace stripeline
