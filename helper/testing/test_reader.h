#pragma once

#include <deque>

#include "client/stripeline.h"
#include "helper/testing/test_cluster.h"

namespace stripeline {

// Reads a test group through the C API.
class TestReader {
 public:
  // The group lists every stored block but `lost`, each on the node of its number.
  TestReader(TestCluster& cluster, const TestGroup& group, const Indices& lost,
             stripeline_options options = {});
  ~TestReader() { stripeline_close(client_); }

  // After a failure, it checks that nothing of the block was left in the buffer.
  Result<Bytes> Read(int index, uint64_t offset, size_t bytes) const;
  ::testing::AssertionResult ReadsExactly(int index, uint64_t offset, size_t bytes) const;

  // For tests to spoil.
  stripeline_group described{};
  std::vector<stripeline_block> blocks;

 private:
  const TestGroup& group_;
  std::deque<std::string> texts_;
  stripeline_client* client_ = nullptr;
};

}  // namespace stripeline
