// Real helpers in this process, talking over loopback, each with a plain store.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/testing/support.h"
#include "helper/helper.h"

namespace stripeline {

inline constexpr uint64_t kCell = 64 * kKiB;

using Bytes = std::vector<uint8_t>;

// Whether `condition` comes to hold within half a minute.
bool Eventually(const std::function<bool()>& condition);

// A shim's end of the local socket.
class TestShim {
 public:
  explicit TestShim(const std::string& socket, const wire::Hello& hello = DefaultHello());
  static wire::Hello DefaultHello();

  const wire::Welcome& welcome() const { return welcome_; }
  LocalChannel& channel() { return channel_; }

  void Send(const wire::ShimMessage& message, const std::vector<int>& descriptors = {});
  wire::HelperMessage Receive();
  // Returns the call's number.
  uint64_t StartRepair(const wire::RepairRequest& request);
  wire::RepairResult AwaitResult(uint64_t call);

 private:
  LocalChannel channel_;
  wire::Welcome welcome_;
  uint64_t last_call_ = 1;
  std::map<uint64_t, wire::RepairResult> results_;
};

// A group's true blocks. Block i is stored on node i, unless a test moves it.
struct TestGroup {
  Group group;
  std::vector<Bytes> blocks;
};

class TestCluster {
 public:
  using Tune = std::function<void(HelperSettings&)>;

  explicit TestCluster(int size, Tune tune = {});
  ~TestCluster();

  static std::string Name(int node) { return "n" + std::to_string(node); }
  Helper& helper(int node) { return *helpers_.at(node); }
  std::string Folder(int node) const { return dir_ / Name(node); }
  std::string SocketPath(int node) const { return Folder(node) + "/sock"; }
  wire::Node Node(int node) const;
  Addresses addresses() const { return addresses_; }
  // The sum over all helpers that are up.
  double Metric(const std::string& name, const Metrics::Labels& labels = {}) const;

  void Start(int node);
  void Stop(int node);

  std::string BlockPath(int node, const BlockRef& block) const;
  void Put(int node, const BlockRef& block, const Bytes& bytes, ChecksumLayout layout = {}) const;
  // The block's bytes, read through its checksums.
  Result<Bytes> Get(int node, const BlockRef& block) const;
  std::string StagingFolder(int node) const { return Folder(node) + "/blocks/.staging"; }
  bool HasStagedFiles(int node) const;

  // Encodes random data with GfMultiply alone, or zeros if `seed` is 0, and stores every block.
  TestGroup AddGroup(std::string_view code, uint64_t cell_bytes, uint64_t data_bytes,
                     uint64_t seed = 1);
  // Asks for each lost block on its target, from every other block.
  wire::RepairRequest Request(const TestGroup& group, const std::map<int, int>& targets) const;
  // Runs the request on its first target's helper.
  wire::RepairResult Repair(const wire::RepairRequest& request) const;
  ::testing::AssertionResult Holds(int node, const TestGroup& group, int index) const;
  ::testing::AssertionResult Lacks(int node, const TestGroup& group, int index) const;

 private:
  TempDir dir_;
  Tune tune_;
  std::vector<std::unique_ptr<Helper>> helpers_;
  Addresses addresses_;
  int64_t last_group_id_ = 0;
};

}  // namespace stripeline
