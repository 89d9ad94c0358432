#include "volume/testing/schedule.h"

#include "volume/testing/history.h"

namespace stripeline::volume {
namespace {

constexpr int kClients = 3;
constexpr int kCallsPerClient = 16;
constexpr uint64_t kDurableEvents = static_cast<uint64_t>(Event::kRecycled) + 1;

struct Shape {
  explicit Shape(std::mt19937_64 random) {
    const auto below = [&](uint64_t limit) { return random() % limit; };
    const char* name = std::array{"xor-2-1", "rs-3-2", "rs-3-2", "rs-3-2", "rs-6-3"}[below(5)];
    const Code code = *Code::Parse(name);
    parities = code.parity_units();
    machines = code.units() + static_cast<int>(below(parities + 1));
    per_rack = 1 + static_cast<int>(below(3));
    const uint64_t block_bytes = kPageBytes << below(3);
    const uint64_t bytes = block_bytes * code.data_units() * (1 + below(3)) - below(2) * 1001;
    spec = SpecOf(name, bytes, block_bytes, below(2) == 0 ? parities + 1 : 1 + below(parities + 1));
    spec.set_groups(1 + below(2));
    spec.set_budget_bytes(below(2) * below(bytes));
    spec.set_max_age_ms(below(2) == 0 ? 300 : 60'000);
    spec.set_max_dirty_stripes(below(3) == 0 ? 2 : 100);
    spec.set_selective(below(4) == 0);
    spec.set_grouping(true);
    if (below(3) == 0) settings.log_bytes = 3 * settings.unit_bytes;
  }

  int parities;
  int machines;
  int per_rack;
  Spec spec;
  Settings settings = SmallSettings();
};

class Schedule {
 public:
  Schedule(uint64_t seed, const Shape& shape, Coverage& coverage)
      : shape_(shape),
        world_(seed, shape.machines, shape.per_rack, shape.settings),
        founder_(world_),
        coverage_(coverage) {}

  Status Run(Ordeal ordeal) {
    SL_TRY(world_.Await(founder_.Create(shape_.spec)));
    history_.emplace(founder_.layout(), world_.random);
    if (ordeal == Ordeal::kOutages) {
      for (uint64_t count = 1 + world_.Below(6); count > 0; --count) PlanOutage();
    } else {
      const int copies = static_cast<int>(shape_.spec.copies());
      PlanLoss(ordeal == Ordeal::kLossAtAStep ? copies - 1 : shape_.parities);
    }
    for (int client = 0; client < kClients; ++client) world_.Spawn(Work(founder_));
    world_.RunUntil([&] { return working_ == 0 && outages_ == 0; }, std::chrono::hours(1));
    world_.on_event = nullptr;
    world_.on_disk_call = nullptr;
    world_.RunFor(Millis(1));
    for (int machine = 0; machine < world_.size(); ++machine) world_.Start(machine);
    SL_TRY(verdict_);
    Status outcome = world_.Await(CheckEverything(ordeal == Ordeal::kLossBeyondTheLog));
    for (size_t i = 0; i < world_.events.size(); ++i) coverage_.events[i] += world_.events[i];
    coverage_.lost_sectors += world_.lost_sectors;
    return outcome;
  }

 private:
  Millis Within(uint64_t millis) { return Millis(world_.Below(millis)); }
  int AnyMachine() { return static_cast<int>(world_.Below(world_.size())); }

  void Later(Millis delay, std::function<void()> work) {
    ++outages_;
    world_.After(delay + Millis(1), [this, work = std::move(work)] {
      --outages_;
      work();
    });
  }

  void CyclePower(int machine) {
    world_.Below(4) == 0 ? world_.Kill(machine) : world_.CutPower(machine);
    Later(Within(world_.Below(4) == 0 ? 6000 : 300), [this, machine] { world_.Start(machine); });
  }

  void PlanOutage() {
    Later(Within(world_.Below(2) == 0 ? 200 : 3000), [this] {
      const int machine = AnyMachine();
      const uint64_t kind = world_.Below(6);
      if (kind == 0) {
        world_.Freeze(machine);
        Later(Within(6000), [this, machine] { world_.Thaw(machine); });
      } else if (kind == 1) {
        for (int each = 0; each < world_.size(); ++each) {
          world_.machine(each).side = each == machine || world_.Below(3) == 0 ? 1 : 0;
        }
        Later(Within(6000), [this] {
          for (int each = 0; each < world_.size(); ++each) world_.machine(each).side = 0;
        });
      } else if (kind == 2) {
        for (int each = 0; each < world_.size(); ++each) CyclePower(each);
      } else if (kind == 3) {
        world_.machine(machine).estranged = AnyMachine();
        Later(Within(12'000), [this, machine] { world_.machine(machine).estranged = -1; });
      } else {
        CyclePower(machine);
      }
    });
  }

  // The steps of elections and rebuilds come only after a first failure, whose machine is then
  // among the lost.
  void PlanLoss(int disks) {
    const uint64_t step = world_.Below(kDurableEvents + 3);
    const bool follows_failure = step >= static_cast<uint64_t>(Event::kPromised)
                                     ? world_.Below(8) != 0
                                     : world_.Below(4) == 0;
    if (follows_failure) {
      victims_.insert(AnyMachine());
      Later(Within(150), [this, disks, first = *victims_.begin()] {
        if (disks > 0 && world_.Below(2) == 0) world_.Wipe(first);
        CyclePower(first);
      });
    }
    const bool in_disk_call = step >= kDurableEvents;
    countdown_ = 1 + world_.Below(in_disk_call ? 300 : world_.Below(2) == 0 ? 6 : 25);
    if (in_disk_call) {
      world_.on_disk_call = [this, disks](int machine) {
        if (--countdown_ != 0) return;
        ++coverage_.crashes_in_disk_calls;
        Strike(machine, disks);
      };
      return;
    }
    world_.on_event = [this, step, disks](int machine, Event event) {
      if (static_cast<uint64_t>(event) != step || --countdown_ != 0) return;
      ++coverage_.crashes_after[step];
      Strike(machine, disks);
    };
  }

  void Strike(int machine, int disks) {
    if (disks == 0) victims_.clear();
    if (std::ssize(victims_) < disks && world_.Below(2) == 0) victims_.insert(machine);
    while (std::ssize(victims_) < disks) victims_.insert(AnyMachine());
    const bool blackout = world_.Below(3) == 0;
    for (int each = 0; each < world_.size(); ++each) {
      if (victims_.contains(each)) {
        world_.Wipe(each);
        if (world_.Below(2) == 0) Later(Within(2000), [this, each] { world_.Start(each); });
      } else if (blackout || each == machine) {
        CyclePower(each);
      }
    }
  }

  Task<Status> ReadAndCheck(SimClient& client, History::Run run) {
    const Extent extent = history_->ExtentOf(run);
    const TimePoint began = world_.now();
    SL_CO_ASSIGN(const std::string data, co_await client.Read(extent.offset, extent.bytes));
    if (verdict_.ok()) verdict_ = history_->CheckRead(run, data, began, world_.now());
    co_return verdict_;
  }

  Task<Status> Work(SimClient client) {
    ++working_;
    client.patience = Millis(world_.Below(4) == 0 ? 200 : 8000);
    for (int call = 0; call < kCallsPerClient; ++call) {
      co_await world_.clients().executor.Sleep(Within(world_.Below(8) == 0 ? 700 : 10));
      const History::Run run = history_->ChooseRun(world_.random);
      const uint64_t kind = world_.Below(12);
      if (kind == 0) {
        std::ignore = co_await client.Commit();
      } else if (kind < 5) {
        std::ignore = co_await ReadAndCheck(client, run);
      } else {
        const size_t write = history_->Begin(run, world_.now());
        const uint64_t offset = history_->ExtentOf(run).offset;
        const Status written = co_await client.Write(offset, history_->DataOf(write));
        if (!written.ok()) continue;
        history_->Acknowledge(write, world_.now());
        ++coverage_.acknowledged;
      }
    }
    --working_;
    co_return Status();
  }

  Task<Status> CheckEverything(bool may_doubt) {
    SL_CO_TRY(co_await founder_.AwaitHealth());
    for (int pass = 0; pass < 2; ++pass) {
      std::vector<Task<Status>> steps;
      for (const History::Run block : history_->Blocks())
        steps.push_back(ReadAndCheck(founder_, block));
      for (int each = 0; each < 2 - pass; ++each) steps.push_back(founder_.Commit());
      const std::vector<Status> outcomes =
          co_await All(world_.clients().executor, std::move(steps));
      for (const Status& outcome : outcomes) {
        if (outcome.ok()) continue;
        if (!may_doubt || outcome.error().code != ErrorCode::kUnrecoverable) co_return outcome;
        ++coverage_.refused_in_doubt;
      }
      SL_CO_TRY(co_await founder_.AwaitHealth());
    }
    for (const GroupView& group : founder_.view().groups()) {
      if (group.pending_bytes() != 0) co_return Error{ErrorCode::kBusy, "writes are still pending"};
    }
    co_return CheckParity(world_, founder_.view());
  }

  const Shape& shape_;
  SimWorld world_;
  SimClient founder_;
  Coverage& coverage_;
  std::optional<History> history_;
  Status verdict_;
  int working_ = 0;
  int outages_ = 0;
  uint64_t countdown_ = 0;
  std::set<int> victims_;
};

}  // namespace

Status RunSchedule(uint64_t seed, Ordeal ordeal, Coverage& coverage) {
  const Shape shape{std::mt19937_64(~seed)};
  const Status outcome = Schedule(seed, shape, coverage).Run(ordeal);
  if (outcome.ok()) return {};
  return outcome.error().Within(fmt::format("seed {}, on {} machines with {}", seed, shape.machines,
                                            shape.spec.ShortDebugString()));
}

}  // namespace stripeline::volume
