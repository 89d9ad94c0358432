// Judgements on made-up activity, so that no test here depends on the machine's speed.
#include "helper/driver/straggler_watch.h"

#include "base/testing/support.h"
#include "helper/driver/hop_samples.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using Part = NodeActivity::Role;

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kMostOfIt = kSecond / 10 * 9;

// One second of the chain a, b, c, d, target, which repeats.
class StragglerWatchTest : public ::testing::Test {
 protected:
  StragglerWatchTest() {
    for (size_t i = 1; i < path_.size(); ++i) {
      (*Node(path_[i]).mutable_received_nanos())[path_[i - 1]] = 0;
    }
    second_["target"].role = Part::kTarget;
    second_["spare"].role = Part::kSpare;
    Node("target").set_position(2 * kMiB);
    Node("spare").set_position(100 * kMiB);
  }

  wire::Activity& Node(const std::string& node) { return second_[node].sums; }

  // The nodes before `bottleneck` wait to write, and those after it to read.
  wire::Activity& LimitAt(size_t bottleneck) {
    for (size_t i = 0; i < path_.size(); ++i) {
      wire::Activity& node = Node(path_[i]);
      node.clear_blocked_nanos();
      node.clear_starved_nanos();
      if (i < bottleneck) (*node.mutable_blocked_nanos())[path_[i + 1]] = kMostOfIt;
      if (i > bottleneck) (*node.mutable_starved_nanos())[path_[i - 1]] = kMostOfIt;
    }
    return Node(path_[bottleneck]);
  }

  void LimitHopFrom(size_t sender) {
    (*LimitAt(sender).mutable_blocked_nanos())[path_[sender + 1]] = kMostOfIt;
  }

  Activities After(uint64_t seconds) const {
    Activities activities = second_;
    for (auto& [node, activity] : activities) {
      wire::Activity& sums = activity.sums;
      sums.set_nanos(seconds * kSecond);
      sums.set_position(seconds * sums.position());
      sums.set_reading_nanos(seconds * sums.reading_nanos());
      sums.set_held_nanos(seconds * sums.held_nanos());
      sums.set_shared_nanos(seconds * sums.shared_nanos());
      for (auto& [peer, nanos] : *sums.mutable_starved_nanos()) nanos *= seconds;
      for (auto& [peer, nanos] : *sums.mutable_blocked_nanos()) nanos *= seconds;
    }
    return activities;
  }

  std::vector<std::string> Blamed(double usual_rate = 100e6, uint64_t end = 256 * kMiB) const {
    StragglerWatch watch(Millis(2000), 0, end, usual_rate);
    for (uint64_t seconds = 0; seconds < 4; ++seconds) {
      const auto found = watch.Observe(TimePoint(std::chrono::seconds(seconds)), After(seconds));
      if (found) return found->nodes;
    }
    return {};
  }

  std::vector<std::string> SaturatedSenders(std::vector<Transfer> transfers = {}) const {
    Activities activities = After(4);
    for (size_t i = 1; i < path_.size(); ++i) {
      transfers.push_back({path_[i - 1], path_[i], 8 * kMiB});
      (*activities[path_[i]].sums.mutable_received_nanos())[path_[i - 1]] = 4 * kSecond;
    }
    const std::vector<wire::HopSample> hops = SampleHops(transfers, activities);
    EXPECT_EQ(hops.size(), 4);
    std::vector<std::string> senders;
    for (const wire::HopSample& hop : hops) {
      if (hop.saturated()) senders.push_back(hop.from());
    }
    return senders;
  }

  const std::vector<std::string> path_ = {"a", "b", "c", "d", "target"};
  Activities second_;
};

TEST_F(StragglerWatchTest, BlamesADiskOnlyIfItAloneIsSlowAndTheSparesAreFarFaster) {
  LimitAt(1).set_reading_nanos(kMostOfIt);
  EXPECT_THAT(Blamed(), ElementsAre("b"));
  Node("spare").set_position(6 * kMiB);
  EXPECT_THAT(Blamed(), ElementsAre());
  Node("spare").set_position(100 * kMiB);
  Node("c").set_reading_nanos(kMostOfIt);
  EXPECT_THAT(Blamed(), ElementsAre());
}

TEST_F(StragglerWatchTest, BlamesAHopOnlyIfSuchPlansHaveBeenFarFaster) {
  LimitHopFrom(1);
  EXPECT_THAT(Blamed(), ElementsAre("b", "c"));
  EXPECT_THAT(Blamed(/*usual_rate=*/8e6), ElementsAre());
  EXPECT_THAT(Blamed(/*usual_rate=*/0), ElementsAre());
}

TEST_F(StragglerWatchTest, BlamesOnlyTheSenderThatKeepsSeveralWaiting) {
  LimitHopFrom(1);
  *Node("d").mutable_starved_nanos() = Node("c").starved_nanos();
  for (const char* node : {"c", "d"}) (*Node("b").mutable_blocked_nanos())[node] = kMostOfIt / 2;
  EXPECT_THAT(Blamed(), ElementsAre("b"));
}

TEST_F(StragglerWatchTest, LeavesAnEvenOrBusyNetworkAlone) {
  LimitHopFrom(0);
  EXPECT_THAT(Blamed(), ElementsAre());
  LimitHopFrom(1);
  (*Node("c").mutable_blocked_nanos())["d"] = kMostOfIt;
  EXPECT_THAT(Blamed(), ElementsAre());
  LimitHopFrom(1);
  Node("b").set_shared_nanos(kSecond);
  EXPECT_THAT(Blamed(), ElementsAre());
}

TEST_F(StragglerWatchTest, LeavesCapsAndSlowTargetsAlone) {
  LimitHopFrom(3);
  EXPECT_THAT(Blamed(), ElementsAre());
  LimitAt(4).set_reading_nanos(kMostOfIt);
  EXPECT_THAT(Blamed(), ElementsAre());
  Node("target").clear_reading_nanos();
  LimitHopFrom(1);
  Node("d").set_held_nanos(kSecond / 2);
  EXPECT_THAT(Blamed(), ElementsAre());
}

TEST_F(StragglerWatchTest, LeavesAPlanThatIsNearlyDoneOrStandsStill) {
  LimitHopFrom(1);
  EXPECT_THAT(Blamed(100e6, /*end=*/7 * kMiB), ElementsAre());
  Node("target").set_position(0);
  EXPECT_THAT(Blamed(), ElementsAre());
}

TEST_F(StragglerWatchTest, AHopIsSaturatedOnlyIfNothingElseHeldItBack) {
  LimitHopFrom(1);
  EXPECT_THAT(SaturatedSenders(), ElementsAre("b"));
  EXPECT_THAT(SaturatedSenders({{"b", "spare", kMiB}}), ElementsAre());
  Node("c").set_shared_nanos(kSecond / 2);
  EXPECT_THAT(SaturatedSenders(), ElementsAre());
  Node("c").clear_shared_nanos();
  LimitAt(1).set_reading_nanos(kMostOfIt);
  EXPECT_THAT(SaturatedSenders(), ElementsAre());
}

}  // namespace
}  // namespace stripeline
