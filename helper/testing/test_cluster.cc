#include "helper/testing/test_cluster.h"

#include <fcntl.h>

#include <thread>

#include "base/log.h"
#include "base/version.h"
#include "plan/testing/reference.h"
#include "store/block_files.h"

namespace stripeline {
namespace {

TimePoint Soon() { return Clock::now() + std::chrono::minutes(2); }

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  const TimePoint deadline = Clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(Millis(5));
  }
  return true;
}

TestShim::TestShim(const std::string& socket, const wire::Hello& hello)
    : channel_(*LocalChannel::Connect(socket)) {
  wire::ShimMessage message;
  message.set_call(1);
  *message.mutable_hello() = hello;
  Send(message);
  welcome_ = Receive().welcome();
}

wire::Hello TestShim::DefaultHello() {
  wire::Hello hello;
  hello.set_protocol_version(kProtocolVersion);
  return hello;
}

void TestShim::Send(const wire::ShimMessage& message, const std::vector<int>& descriptors) {
  EXPECT_TRUE(IsOk(channel_.Send(message, Soon(), descriptors)));
}

wire::HelperMessage TestShim::Receive() {
  wire::HelperMessage message;
  EXPECT_TRUE(IsOk(channel_.Receive(message, Soon())));
  return message;
}

uint64_t TestShim::StartRepair(const wire::RepairRequest& request) {
  wire::ShimMessage message;
  message.set_call(++last_call_);
  *message.mutable_repair() = request;
  Send(message);
  return last_call_;
}

wire::RepairResult TestShim::AwaitResult(uint64_t call) {
  while (!results_.contains(call)) {
    const wire::HelperMessage message = Receive();
    if (message.body_case() == wire::HelperMessage::BODY_NOT_SET) return {};
    if (message.has_repair_result()) results_[message.call()] = message.repair_result();
  }
  return results_[call];
}

TestCluster::TestCluster(int size, Tune tune) : tune_(std::move(tune)), helpers_(size) {
  SetLogLevel(LogLevel::kWarning);
  for (int node = 0; node < size; ++node) Start(node);
}

TestCluster::~TestCluster() {
  for (size_t node = 0; node < helpers_.size(); ++node) Stop(static_cast<int>(node));
}

wire::Node TestCluster::Node(int node) const {
  wire::Node message;
  message.set_id(Name(node));
  message.set_helper_address(addresses_.at(Name(node)));
  return message;
}

double TestCluster::Metric(const std::string& name, const Metrics::Labels& labels) const {
  double sum = 0;
  for (const auto& each : helpers_) sum += each ? each->metrics().Value(name, labels) : 0;
  return sum;
}

void TestCluster::Start(int node) {
  HelperSettings settings{.name = Name(node),
                          .listen = {"127.0.0.1", 0},
                          .socket = SocketPath(node),
                          .state_dir = Folder(node) + "/state",
                          .plain_dir = Folder(node) + "/blocks",
                          // Only the tests of stalls shorten it, so a slow machine fails no other.
                          .stall_timeout = std::chrono::seconds(30)};
  if (tune_) tune_(settings);
  auto started = Helper::Start(settings, "");
  ASSERT_TRUE(IsOk(started));
  helpers_.at(node) = *std::move(started);
  addresses_[Name(node)] = helper(node).address().ToString();
  for (const auto& each : helpers_) {
    for (const auto& [name, address] : addresses_) {
      wire::Node known;
      known.set_id(name);
      known.set_helper_address(address);
      if (each) each->directory().Learn(known);
    }
  }
}

void TestCluster::Stop(int node) {
  if (helpers_.at(node)) helper(node).faults().ReleaseHangs();
  helpers_.at(node).reset();
}

std::string TestCluster::BlockPath(int node, const BlockRef& block) const {
  return fmt::format("{}/blocks/{}/{}_{}", Folder(node), block.pool, block.id, block.generation);
}

void TestCluster::Put(int node, const BlockRef& block, const Bytes& bytes,
                      ChecksumLayout layout) const {
  const std::string path = BlockPath(node, block);
  ASSERT_TRUE(IsOk(MakeDirectories(std::filesystem::path(path).parent_path())));
  const int flags = O_WRONLY | O_CREAT | O_TRUNC;
  const auto staged = WriteBlockFiles({*OpenFile(path, flags), *OpenFile(path + ".meta", flags)},
                                      bytes.size(), std::make_unique<FileLease>());
  ASSERT_TRUE(IsOk(staged->Begin(layout)));
  ASSERT_TRUE(IsOk(staged->Append(bytes)));
  ASSERT_TRUE(IsOk(staged->Sync()));
}

Result<Bytes> TestCluster::Get(int node, const BlockRef& block) const {
  BlockFiles files;
  SL_ASSIGN(files.data, OpenFile(BlockPath(node, block), O_RDONLY));
  SL_ASSIGN(files.meta, OpenFile(BlockPath(node, block) + ".meta", O_RDONLY));
  SL_ASSIGN(const auto reader,
            ReadBlockFiles(std::move(files), block.bytes, std::make_unique<FileLease>()));
  Bytes bytes(block.bytes);
  SL_TRY(reader->Read(0, bytes));
  return bytes;
}

bool TestCluster::HasStagedFiles(int node) const {
  std::error_code absent;
  return !std::filesystem::is_empty(StagingFolder(node), absent) && !absent;
}

TestGroup TestCluster::AddGroup(std::string_view code_name, uint64_t cell_bytes,
                                uint64_t data_bytes, uint64_t seed) {
  const Code code = *Code::Parse(code_name);
  last_group_id_ += 256;
  TestGroup made{{"plain", "pool", last_group_id_, 1, *Stripe::Make(code, cell_bytes, data_bytes)}};
  for (int index = 0; index < code.units(); ++index) {
    const BlockRef block = made.group.Block(index);
    Bytes bytes(block.bytes);
    if (index >= code.data_units()) {
      for (int data = 0; data < code.data_units(); ++data) {
        reference::AddTo(bytes, made.blocks[data], code.row(index)[data]);
      }
    } else if (seed != 0) {
      bytes = RandomBytes(block.bytes, seed * 1000 + index);
    }
    if (!bytes.empty()) Put(index, block, bytes);
    made.blocks.push_back(std::move(bytes));
  }
  return made;
}

wire::RepairRequest TestCluster::Request(const TestGroup& made,
                                         const std::map<int, int>& targets) const {
  const Stripe& stripe = made.group.stripe;
  wire::RepairRequest request;
  wire::Group& group = *request.mutable_task()->mutable_group();
  group.set_store(made.group.store);
  group.set_pool(made.group.pool);
  group.set_id(made.group.id);
  group.set_generation(made.group.generation);
  group.set_code(stripe.code().name());
  group.set_cell_bytes(stripe.cell_bytes());
  group.set_data_bytes(stripe.data_bytes());
  for (int index = 0; index < stripe.code().units(); ++index) {
    if (targets.contains(index)) {
      wire::Target& target = *request.mutable_task()->add_targets();
      target.set_index(index);
      *target.mutable_node() = Node(targets.at(index));
    } else if (stripe.Stores(index)) {
      wire::Holder& holder = *request.mutable_task()->add_survivors();
      holder.set_index(index);
      *holder.mutable_node() = Node(index);
    }
  }
  return request;
}

wire::RepairResult TestCluster::Repair(const wire::RepairRequest& request) const {
  TestShim shim(SocketPath(std::stoi(request.task().targets(0).node().id().substr(1))));
  return shim.AwaitResult(shim.StartRepair(request));
}

::testing::AssertionResult TestCluster::Holds(int node, const TestGroup& group, int index) const {
  const Result<Bytes> stored = Get(node, group.group.Block(index));
  if (!stored.ok()) return IsOk(stored);
  if (*stored == group.blocks[index]) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "block " << index << " has wrong bytes";
}

::testing::AssertionResult TestCluster::Lacks(int node, const TestGroup& group, int index) const {
  // An attempt's files may outlive its slots for a moment.
  if (!Eventually([&] { return !HasStagedFiles(node); })) {
    return ::testing::AssertionFailure() << "staged files are left";
  }
  return FailsWith(Get(node, group.group.Block(index)), ErrorCode::kNotFound);
}

}  // namespace stripeline
