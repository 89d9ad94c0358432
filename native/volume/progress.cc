#include "volume/progress.h"

namespace stripeline::volume {
namespace {

using wire::volume::Order;

void RaiseTo(Numbers& numbers, int index, uint64_t value) {
  numbers[index] = std::max(numbers[index], value);
}

void RaiseEach(Numbers& numbers, const Numbers& others) {
  for (int i = 0; i < std::min(numbers.size(), others.size()); ++i) RaiseTo(numbers, i, others[i]);
}

void MergeOrder(Progress& progress, const Order& order) {
  auto& orders = *progress.mutable_orders();
  const auto known = std::ranges::find(orders, order.stripe(), &Order::stripe);
  if (known == orders.end()) {
    *orders.Add() = order;
  } else if (known->batch() < order.batch()) {
    *known = order;
  }
}

}  // namespace

Progress NoProgress(const Geometry& geometry) {
  Progress progress;
  progress.mutable_slot_batches()->Resize(geometry.data_slots(), 0);
  progress.mutable_cuts()->Resize(geometry.data_slots(), 0);
  progress.mutable_region_batches()->Resize(Geometry::kRegions, 0);
  return progress;
}

void Advance(Progress& progress, const Batch& batch) {
  progress.set_batch(std::max(progress.batch(), batch.id()));
  int place = 0;
  for (const int slot : BitsOf(batch.changed())) {
    RaiseTo(*progress.mutable_slot_batches(), slot, batch.id());
    RaiseTo(*progress.mutable_cuts(), slot, batch.cuts(place++));
  }
  for (const int region : BitsOf(batch.regions())) {
    RaiseTo(*progress.mutable_region_batches(), region, batch.id());
  }
  if (batch.has_order()) MergeOrder(progress, batch.order());
}

void Merge(Progress& progress, const Progress& other) {
  progress.set_batch(std::max(progress.batch(), other.batch()));
  RaiseEach(*progress.mutable_slot_batches(), other.slot_batches());
  RaiseEach(*progress.mutable_cuts(), other.cuts());
  RaiseEach(*progress.mutable_region_batches(), other.region_batches());
  for (const Order& order : other.orders()) MergeOrder(progress, order);
}

uint64_t LastBatchFor(const Progress& progress, int slot) {
  return slot < progress.slot_batches_size() ? progress.slot_batches(slot) : progress.batch();
}

Mask MissedRegions(const Progress& own, const Progress& group, int slot) {
  if (LastBatchFor(own, slot) == LastBatchFor(group, slot)) return 0;
  Mask missed = 0;
  for (int region = 0; region < Geometry::kRegions; ++region) {
    if (group.region_batches(region) > own.batch()) missed |= Bit(region);
  }
  return missed;
}

Order OrderOf(const Progress& progress, uint64_t stripe) {
  const auto known = std::ranges::find(progress.orders(), stripe, &Order::stripe);
  if (known != progress.orders().end()) return *known;
  Order order;
  order.set_stripe(stripe);
  for (int slot = 0; slot < progress.cuts_size(); ++slot) order.add_slots(slot);
  return order;
}

}  // namespace stripeline::volume
