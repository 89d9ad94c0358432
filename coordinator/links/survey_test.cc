// Surveys of made-up networks, whose streams share each link fairly and are measured with noise.
#include "coordinator/links/survey.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "plan/load.h"

namespace stripeline::coordinator {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Key;

MATCHER_P(IsAbout, rate, "") { return arg > 0.88 * rate && arg < 1.12 * rate; }

class SurveyTest : public ::testing::Test {
 protected:
  void AddHosts(int racks, int each, double rate) {
    for (int i = 0; i < racks * each; ++i) {
      const std::string name = fmt::format("h{}", i);
      members_[name] = fmt::format("r{}", i / each);
      truth_.hosts[name] = {members_[name], rate};
    }
  }

  double Total(const std::vector<Path>& streams) {
    Load users;
    for (const auto& [from, to] : streams) {
      ForEachLimit(from, to, truth_, [&](const Limit& limit) { ++users[limit]; });
    }
    double total = 0;
    for (const auto& [from, to] : streams) {
      double rate = kUnlimited;
      ForEachLimit(from, to, truth_, [&](const Limit& limit) {
        rate = std::min(rate, RateOf(limit, truth_) / static_cast<double>(users[limit]));
      });
      total += rate;
    }
    return total * std::uniform_real_distribution(0.9, 1.1)(random_);
  }

  LinkMap Survey(bool saturated = true) {
    while (true) {
      const Findings findings = Infer(members_, readings_);
      const std::vector<Probe> due = DueProbes(members_, readings_, findings, now_);
      if (due.empty()) return findings.map;
      for (const Probe& probe : due) {
        readings_.Add(probe.subject, {Total(probe.streams), saturated, true, now_});
        ++probes_;
      }
    }
  }

  Topology truth_;
  Members members_;
  Readings readings_;
  TimePoint now_;
  int probes_ = 0;
  std::mt19937 random_;
};

TEST_F(SurveyTest, FindsNothingOddInALargeEvenClusterWithFewProbes) {
  AddHosts(30, 20, 1000);
  const LinkMap map = Survey();
  EXPECT_THAT(map.hosts, ElementsAre(testing::Pair("*", IsAbout(1000))));
  EXPECT_THAT(map.uplinks, IsEmpty());
  EXPECT_THAT(map.paths, IsEmpty());
  EXPECT_THAT(map.rack_paths, IsEmpty());
  EXPECT_EQ(probes_, 600 + 30 * 7 + 30);
}

TEST_F(SurveyTest, TellsASlowHostFromSlowPathsIntoAnother) {
  AddHosts(1, 15, 250);
  truth_.hosts["h3"].link_rate = 25;
  for (const auto& [name, rack] : members_) truth_.pair_rates[{name, "h8"}] = 25;
  const LinkMap map = Survey();
  EXPECT_THAT(map.hosts, ElementsAre(Key("*"), testing::Pair("h3", IsAbout(25))));
  EXPECT_THAT(map.paths, ElementsAre(testing::Pair(Path("*", "h8"), IsAbout(25))));
}

TEST_F(SurveyTest, BlamesOneBadPathOnNeitherOfItsHosts) {
  AddHosts(1, 8, 250);
  truth_.pair_rates[{"h2", "h3"}] = 10;
  const LinkMap map = Survey();
  EXPECT_THAT(map.hosts, ElementsAre(Key("*")));
  EXPECT_THAT(map.paths, ElementsAre(testing::Pair(Path("h2", "h3"), IsAbout(10))));
}

TEST_F(SurveyTest, FindsThinUplinks) {
  AddHosts(3, 4, 1000);
  truth_.default_uplink_rate = 200;
  const LinkMap map = Survey();
  for (const char* rack : {"r0", "r1", "r2"}) EXPECT_THAT(map.UplinkRate(rack), IsAbout(200));
  EXPECT_THAT(map.rack_paths, IsEmpty());
  EXPECT_THAT(map.paths, IsEmpty());
}

TEST_F(SurveyTest, FindsTheSharedLinksBetweenAndWithinRegions) {
  AddHosts(4, 4, 1000);
  for (int i = 0; i < 16; ++i) {
    truth_.rack_pair_rates[{fmt::format("r{}", i / 4), fmt::format("r{}", i % 4)}] =
        i / 4 == i % 4 ? 500 : 40 + i;
  }
  const LinkMap map = Survey();
  for (const auto& [racks, rate] : truth_.rack_pair_rates) {
    EXPECT_THAT(map.RackPathRate(racks.first, racks.second), IsAbout(rate));
  }
  EXPECT_THAT(map.UplinkRate("r0"), IsAbout(41 + 42 + 43));
}

TEST_F(SurveyTest, DrawsNoLimitFromAStreamThatItsEndsHeldBack) {
  AddHosts(2, 4, 1000);
  truth_.hosts["h3"].link_rate = 25;
  truth_.default_uplink_rate = 100;
  const LinkMap map = Survey(/*saturated=*/false);
  EXPECT_THAT(map.hosts, ElementsAre(testing::Pair("*", Topology::Host().link_rate)));
  EXPECT_THAT(map.uplinks, IsEmpty());
}

TEST_F(SurveyTest, FollowsChangesAndForgetsWhatIsOld) {
  AddHosts(1, 6, 250);
  Survey();
  truth_.hosts["h3"].link_rate = 25;
  for (int round = 0; round < 2; ++round) {
    now_ += Millis(1);
    Survey();
  }
  EXPECT_THAT(Survey().HostRate("h3"), IsAbout(25));
  truth_.hosts["h3"].link_rate = 250;
  now_ += Millis(1);
  EXPECT_THAT(Survey().hosts, ElementsAre(Key("*")));
  readings_.ForgetBefore(now_ + Millis(1));
  EXPECT_TRUE(readings_.all().empty());
  EXPECT_THAT(Infer(members_, readings_).map.hosts, IsEmpty());
}

TEST_F(SurveyTest, ReachesEveryHostEvenIfProbesFallDueFasterThanTheyAreMade) {
  AddHosts(2, 6, 250);
  truth_.hosts["h9"].link_rate = 25;
  for (int i = 0; i < 60; ++i) {
    now_ += Millis(1);
    const Probe probe = DueProbes(members_, readings_, Infer(members_, readings_), now_).front();
    readings_.Add(probe.subject, {Total(probe.streams), true, true, now_});
  }
  EXPECT_THAT(Infer(members_, readings_).map.HostRate("h9"), IsAbout(25));
}

TEST(LinkMap, RatesSetByHandDisplaceThoseThatTheyCover) {
  LinkMap map{.hosts = {{"*", 1}, {"a", 2}},
              .uplinks = {{"r", 3}, {"s", 4}},
              .paths = {{{"a", "b"}, 5}, {{"b", "a"}, 6}}};
  map.Override({.hosts = {{"*", 10}}, .uplinks = {{"r", 30}}, .paths = {{{"*", "b"}, 50}}});
  EXPECT_EQ(map.HostRate("a"), 10);
  EXPECT_EQ(map.UplinkRate("r"), 30);
  EXPECT_EQ(map.UplinkRate("s"), 4);
  EXPECT_EQ(map.UplinkRate("t"), 10);
  EXPECT_EQ(map.PathRate("a", "b"), 50);
  EXPECT_EQ(map.PathRate("b", "a"), 6);
}

}  // namespace
}  // namespace stripeline::coordinator
