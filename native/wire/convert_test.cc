#include "wire/convert.h"

#include "plan/testing/tasks.h"

namespace stripeline {
namespace {

Plan SamplePlan() {
  RepairTask task = TaskToRebuild(MakeStripe("rs-3-2", 10, 24), {0});
  task.targets[0].placement = {"SSD", "disk-1"};
  return *PlanRepair("chain", task, {});
}

wire::RepairTask SampleTask() {
  wire::RepairTask message;
  wire::Group& group = *message.mutable_group();
  group.set_store("hdfs");
  group.set_pool("pool");
  group.set_id(-16);
  group.set_generation(3);
  group.set_code("XOR-1-1-1k");
  group.set_cell_bytes(1024);
  group.set_data_bytes(5000);
  wire::Holder& holder = *message.add_survivors();
  holder.set_index(1);
  holder.mutable_node()->set_id("a");
  holder.mutable_node()->set_rack("/r1");
  wire::Target& target = *message.add_targets();
  target.mutable_node()->set_id("b");
  target.mutable_placement()->set_storage_type("SSD");
  message.set_resume_offset(512);
  return message;
}

TEST(Convert, APlanWithEveryKindOfSinkSurvivesTheWire) {
  Plan plan = SamplePlan();
  const Ranges strided = {{1, 2, 3, 2}};
  const BlockRef block{"plain", "p", 1, 2, 30};
  plan.steps[0].outputs.push_back({{0xff}, strided, Sink{Sink::Kind::kOrderedStream, 50}});
  plan.steps[0].outputs.push_back(
      {{0},
       strided,
       Sink{Sink::Kind::kAddToBase, 51, strided, block, {}, {"plain", "p", 1, 1, 30}}});
  wire::Plan received;
  ASSERT_TRUE(received.ParseFromString(Encode(plan).SerializeAsString()));
  const Result<Plan> decoded = Decode(received);
  ASSERT_TRUE(IsOk(decoded));
  EXPECT_TRUE(*decoded == plan);
}

TEST(Convert, RefusesMalformedPlans) {
  const wire::Plan sound = Encode(SamplePlan());
  wire::Plan plan = sound;
  const auto refused = [&](std::string_view words) {
    return FailsWith(Decode(std::exchange(plan, sound)), ErrorCode::kInvalidArgument, words);
  };
  plan.mutable_steps(0)->mutable_inputs(0)->clear_from();
  EXPECT_TRUE(refused("no source"));
  plan.mutable_steps(0)->mutable_outputs(0)->clear_to();
  EXPECT_TRUE(refused("no destination"));
  plan.mutable_steps(0)->mutable_outputs(0)->mutable_sink()->clear_kind();
  EXPECT_TRUE(refused("unknown kind"));
  plan.mutable_steps(0)->set_node(std::string(257, 'n'));
  EXPECT_TRUE(refused("limit of 256"));
  for (int i = 0; i < 1 << 16; ++i) plan.mutable_steps(0)->mutable_inputs(0)->add_at();
  EXPECT_TRUE(refused("65537 extents"));
  plan.mutable_steps()->SwapElements(0, 1);
  EXPECT_TRUE(refused("no earlier step"));
}

TEST(Convert, DecodesATaskAndItsRacks) {
  const Result<RepairTask> task = Decode(SampleTask());
  ASSERT_TRUE(IsOk(task));
  EXPECT_TRUE(task->group.Block(1) == (BlockRef{"hdfs", "pool", -15, 3, 5000}));
  EXPECT_EQ(task->survivors.at(0).node, "a");
  EXPECT_EQ(task->targets.at(0).placement.storage_type, "SSD");
  EXPECT_EQ(task->resume_offset, 512);
  EXPECT_EQ(TopologyOf(SampleTask()).HostOf("a").rack, "/r1");
  EXPECT_EQ(TopologyOf(SampleTask()).HostOf("b").rack, "/default-rack");
}

TEST(Convert, RefusesMalformedTasks) {
  wire::RepairTask task = SampleTask();
  const auto refused = [&](std::string_view words) {
    return FailsWith(Decode(std::exchange(task, SampleTask())), ErrorCode::kInvalidArgument, words);
  };
  task.clear_group();
  EXPECT_TRUE(refused("is unknown"));
  task.mutable_group()->set_cell_bytes(0);
  EXPECT_TRUE(refused("cell"));
  task.mutable_survivors(0)->set_index(UINT32_MAX);
  EXPECT_TRUE(refused("no block"));
  task.mutable_targets(0)->mutable_node()->set_rack(std::string(257, 'r'));
  EXPECT_TRUE(refused("limit of 256"));
  for (int i = 0; i < 1024; ++i) task.add_survivors();
  EXPECT_TRUE(refused("limit of 1024"));
}

TEST(Convert, ErrorsTravelBoundedAndAsValidText) {
  wire::Error message = Encode(Error{ErrorCode::kUnrecoverable, "\xff" + std::string(9000, 'x')});
  ASSERT_TRUE(message.ParseFromString(message.SerializeAsString()));
  EXPECT_EQ(Decode(message).code, ErrorCode::kUnrecoverable);
  EXPECT_EQ(Decode(message).message, "?" + std::string(4095, 'x'));
  for (const uint32_t unknown : {0, 1000}) {
    message.set_code(unknown);
    EXPECT_EQ(Decode(message).code, ErrorCode::kProtocol);
  }
}

}  // namespace
}  // namespace stripeline
