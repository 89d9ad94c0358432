#include "update/commit_plan.h"

#include <optional>

namespace stripeline::update {
namespace {

using Delta = DirtyStripe::Delta;

// Deltas that meet on one node.
struct Pool {
  int node = 0;
  std::vector<const Delta*> deltas;
  uint64_t apart_bytes = 0;
  Extents merged;

  void Add(const Delta& delta) {
    deltas.push_back(&delta);
    apart_bytes += TotalBytes(delta.extents);
    merged = Union(merged, delta.extents);
  }
  uint64_t BytesFor(size_t parities) const {
    return std::min(apart_bytes, parities * TotalBytes(merged));
  }
};

struct Layout {
  std::vector<Pool> pools;
  uint64_t cross_rack_bytes = 0;
};

std::map<int, std::vector<int>> ParitiesByRack(const DirtyStripe& stripe) {
  std::map<int, std::vector<int>> racks;
  for (const int parity : stripe.parities) racks[stripe.racks[parity]].push_back(parity);
  return racks;
}

// Without a `collector` node, each rack pools its own deltas.
Layout Lay(const DirtyStripe& stripe, std::optional<int> collector) {
  Layout layout;
  std::map<int, Pool> pools;
  for (const Delta& delta : stripe.deltas) {
    const int node = collector.value_or(delta.node);
    const int rack = stripe.racks[node];
    pools.try_emplace(rack, Pool{node}).first->second.Add(delta);
    if (rack != stripe.racks[delta.node]) layout.cross_rack_bytes += TotalBytes(delta.extents);
  }
  const auto parity_racks = ParitiesByRack(stripe);
  for (auto& [rack, pool] : pools) {
    for (const auto& [parity_rack, parities] : parity_racks) {
      if (parity_rack != rack) layout.cross_rack_bytes += pool.BytesFor(parities.size());
    }
    layout.pools.push_back(std::move(pool));
  }
  return layout;
}

Layout Choose(const DirtyStripe& stripe, CommitScheme scheme) {
  Layout best = Lay(stripe, std::nullopt);
  if (scheme == CommitScheme::kSelective || best.pools.size() < 2) return best;
  // A rack with neither a delta nor a parity could only add a crossing.
  std::map<int, int> collectors;
  for (const int parity : stripe.parities) collectors.emplace(stripe.racks[parity], parity);
  for (const Delta& delta : stripe.deltas) collectors.emplace(stripe.racks[delta.node], delta.node);
  for (const auto& [rack, node] : collectors) {
    Layout layout = Lay(stripe, node);
    if (layout.cross_rack_bytes < best.cross_rack_bytes) best = std::move(layout);
  }
  return best;
}

Flow Through(int node, Flow flow) {
  if (flow.node == node) return flow;
  return {.node = node, .terms = {std::move(flow)}};
}

// Adds to `sum`, which is a parity's, what it takes from `pool`. `neighbours` are the parities of
// its rack.
void Draw(const Row& row, const DirtyStripe& stripe, const Pool& pool,
          const std::vector<int>& neighbours, Flow& sum) {
  const int pool_rack = stripe.racks[pool.node];
  const bool crosses = pool_rack != stripe.racks[sum.node];
  const bool as_parity_delta = crosses && pool.BytesFor(neighbours.size()) < pool.apart_bytes;
  Flow parity_delta{.node = pool.node};
  for (const Delta* delta : pool.deltas) {
    Flow term{.node = delta->node, .block = delta->block};
    if (stripe.racks[delta->node] != pool_rack) term = Through(pool.node, std::move(term));
    if (crosses && !as_parity_delta) term = Through(neighbours.front(), std::move(term));
    term.coefficient = row[delta->block];
    (as_parity_delta ? parity_delta : sum).terms.push_back(std::move(term));
  }
  if (as_parity_delta) sum.terms.push_back(std::move(parity_delta));
}

}  // namespace

CommitPlan PlanCommit(const Code& code, const DirtyStripe& stripe, CommitScheme scheme) {
  const Layout layout = Choose(stripe, scheme);
  CommitPlan plan{.cross_rack_bytes = layout.cross_rack_bytes};
  for (const auto& [rack, parities] : ParitiesByRack(stripe)) {
    for (const int parity : parities) {
      Flow& sum = plan.flows[parity] = {.node = parity};
      for (const Pool& pool : layout.pools) Draw(code.row(parity), stripe, pool, parities, sum);
    }
  }
  return plan;
}

uint64_t CommitCost(const DirtyStripe& stripe, CommitScheme scheme) {
  return Choose(stripe, scheme).cross_rack_bytes;
}

}  // namespace stripeline::update
