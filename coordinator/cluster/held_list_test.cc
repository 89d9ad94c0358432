#include "coordinator/cluster/held_list.h"

#include "base/testing/support.h"
#include "coordinator/testing/messages.h"

namespace stripeline::coordinator {
namespace {

using ::testing::ElementsAre;

// With no `trusted`, it releases the group.
Result<wire::HeldGroup> Resolve(HeldList& list, const std::string& name,
                                const std::vector<uint32_t>& trusted = {}) {
  wire::ResolveGroupRequest request;
  request.set_name(name);
  request.mutable_trusted()->Assign(trusted.begin(), trusted.end());
  request.set_release(trusted.empty());
  return list.Resolve(request);
}

TEST(HeldListTest, AnOperatorOutvotesTheHelpersCopies) {
  HeldList list;
  wire::HeldGroup held = MakeHeld("pool:blk_-16");
  held.add_wrong(2);
  held.add_wrong(7);
  held.set_reason(std::string(990, 'r'));
  ASSERT_TRUE(IsOk(list.Merge(held)));
  const uint64_t revision = list.revision();

  const Result<wire::HeldGroup> trusted = Resolve(list, "pool:blk_-16", {5, 2, 0, 1, 3, 4, 5});
  ASSERT_TRUE(IsOk(trusted));
  EXPECT_THAT(trusted->trusted(), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(trusted->wrong(), ElementsAre(7));
  EXPECT_NE(list.revision(), revision);

  ASSERT_TRUE(IsOk(Resolve(list, "pool:blk_-16")));
  const uint64_t released_revision = list.revision();
  ASSERT_TRUE(IsOk(list.Merge(held)));
  EXPECT_EQ(list.revision(), released_revision);
  EXPECT_TRUE(list.groups().Find(held.name())->released());
  EXPECT_TRUE(list.groups().Find(held.name())->trusted().empty());
  EXPECT_TRUE(FailsWith(Resolve(list, "pool:blk_-16", {0}), ErrorCode::kNotFound, "no held group"));
}

TEST(HeldListTest, AShortNameMustMeanOneGroup) {
  HeldList list;
  for (const char* name : {"a:blk_1", "b:blk_1", "a:blk_16"})
    ASSERT_TRUE(IsOk(list.Merge(MakeHeld(name))));
  EXPECT_TRUE(FailsWith(Resolve(list, "blk_1"), ErrorCode::kInvalidArgument, "a:blk_1 or b:blk_1"));
  EXPECT_TRUE(FailsWith(Resolve(list, "b:blk_16"), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(Resolve(list, ""), ErrorCode::kNotFound));
  EXPECT_EQ(Resolve(list, "blk_16_1001")->name(), "a:blk_16");
  EXPECT_EQ(Resolve(list, "a:blk_1_1001")->name(), "a:blk_1");
  EXPECT_EQ(Resolve(list, "blk_1")->name(), "b:blk_1");
}

TEST(HeldListTest, RefusesMalformedRequests) {
  HeldList list;
  ASSERT_TRUE(IsOk(list.Merge(MakeHeld("a:blk_1"))));
  EXPECT_TRUE(FailsWith(Resolve(list, "a:blk_1", {256}), ErrorCode::kInvalidArgument, "256"));
  wire::ResolveGroupRequest request;
  request.set_name("a:blk_1");
  EXPECT_TRUE(FailsWith(list.Resolve(request), ErrorCode::kInvalidArgument, "either"));
  request.set_release(true);
  request.add_trusted(0);
  EXPECT_TRUE(FailsWith(list.Resolve(request), ErrorCode::kInvalidArgument, "either"));
}

TEST(HeldListTest, ARecordDroppedFromAFullListLeavesTheStoreToo) {
  HeldList list;
  for (size_t i = 0; i < HeldGroups::kMaxRecords; ++i) {
    wire::HeldGroup record = MakeHeld("a:blk_" + std::to_string(i));
    record.set_released(true);
    record.set_updated_unix_ms(record.updated_unix_ms() - (i == 5 ? 3'600'000 : 0));
    ASSERT_TRUE(IsOk(list.Merge(record)));
  }
  EXPECT_EQ(list.TakeChanges(false).size(), HeldGroups::kMaxRecords);
  EXPECT_TRUE(list.TakeChanges(false).empty());
  const wire::HeldGroup added = MakeHeld("b:blk_1");
  ASSERT_TRUE(IsOk(list.Merge(added)));
  EXPECT_EQ(list.TakeChanges(false),
            (Records::Table{{"a:blk_5", ""}, {"b:blk_1", added.SerializeAsString()}}));
}

}  // namespace
}  // namespace stripeline::coordinator
