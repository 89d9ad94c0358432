#include "helper/testing/test_reader.h"

#include "base/contains.h"

namespace stripeline {

TestReader::TestReader(TestCluster& cluster, const TestGroup& group, const Indices& lost,
                       stripeline_options options)
    : group_(group) {
  const auto keep = [this](std::string text) {
    return texts_.emplace_back(std::move(text)).c_str();
  };
  const Stripe& stripe = group.group.stripe;
  for (int index = 0; index < stripe.code().units(); ++index) {
    if (!stripe.Stores(index) || Contains(lost, index)) continue;
    blocks.push_back({.index = static_cast<uint32_t>(index),
                      .node = keep(TestCluster::Name(index)),
                      .helper = keep(cluster.helper(index).client_address().ToString())});
  }
  described = {sizeof described,    keep(group.group.store), keep(group.group.pool),
               group.group.id,      group.group.generation,  keep(stripe.code().name()),
               stripe.cell_bytes(), stripe.data_bytes()};
  options.size = sizeof options;
  // Only the tests of silence shorten it, so a slow machine fails no other.
  if (options.patience_ms == 0) options.patience_ms = 20'000;
  EXPECT_EQ(stripeline_open(&options, &client_), STRIPELINE_OK) << stripeline_last_error();
}

Result<Bytes> TestReader::Read(int index, uint64_t offset, size_t bytes) const {
  stripeline_group group = described;
  group.blocks = blocks.data();
  group.block_count = blocks.size();
  Bytes buffer(bytes);
  const stripeline_status status =
      stripeline_read(client_, &group, index, offset, buffer.data(), bytes);
  if (status == STRIPELINE_OK) return buffer;
  EXPECT_TRUE(buffer == Bytes(bytes));
  return Error{static_cast<ErrorCode>(status), stripeline_last_error()};
}

::testing::AssertionResult TestReader::ReadsExactly(int index, uint64_t offset,
                                                    size_t bytes) const {
  const Result<Bytes> read = Read(index, offset, bytes);
  if (!read.ok()) return ::testing::AssertionFailure() << read.error().message;
  if (std::ranges::equal(*read, ByteView(group_.blocks.at(index)).subspan(offset, bytes))) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << bytes << " bytes at " << offset << " of block " << index << " are wrong";
}

}  // namespace stripeline
