// Real engines on simulated disks, links and time. A seed decides every delay and every loss.
#pragma once

#include "volume/node/node.h"
#include "volume/testing/sim_disk.h"

namespace stripeline::volume {

class SimWorld;

// One run of a helper, or the clients.
class SimProcess final : public Disk, public Network {
 public:
  SimProcess(SimWorld& world, int machine);
  ~SimProcess() override { executor.Stop(); }

  Result<std::unique_ptr<File>> Create(const std::string& name) override;
  Result<std::unique_ptr<File>> Open(const std::string& name) override;
  Result<std::vector<std::string>> List() override;
  Status Remove(const std::string& name) override;
  uint64_t FreeBytes() override { return medium().free_bytes; }
  Task<Status> Run(Lane lane, std::function<Status()> job) override;
  bool IsHung() override { return false; }

  Task<Result<Reply>> Call(Member to, Request request, TimePoint deadline) override;
  void Abandon(const Member& to) override;
  std::string AddressOf(const Member& member) override { return member.address(); }
  Task<std::vector<Member>> Roster() override;

 private:
  friend class SimWorld;
  struct Waiting {
    int to;
    Future<Result<Reply>> reply;
  };

  SimMedium& medium() const;
  bool Proceed();
  Task<Status> Serve(Request request, int from, uint64_t run, uint64_t call);
  void FailCallsTo(int machine);

  SimWorld& world_;
  const int machine_;
  const uint64_t run_;
  bool dying_ = false;  // It has crashed, and nothing more of it may be seen.
  TimePoint wake_ = TimePoint::max();
  std::map<uint64_t, Waiting> calls_;

 public:
  Executor executor;
  Host host;
  std::optional<Node> node;
};

class SimWorld {
 public:
  struct Machine {
    Member member;
    SimMedium medium;
    std::unique_ptr<SimProcess> process;
    bool frozen = false;
    bool silent = false;  // While it is down, calls get no refusal.
    int side = 0;         // Only machines on one side reach each other. Clients reach all.
    int estranged = -1;   // One more that it neither reaches nor hears.
    std::vector<std::function<void()>> held;  // While frozen.
  };

  // Machine i is in rack i / per_rack. All are started.
  SimWorld(uint64_t seed, int machine_count, int per_rack, const Settings& engine_settings);

  TimePoint now() const { return now_; }
  int size() const { return static_cast<int>(machines_.size()) - 1; }
  Machine& machine(int number) { return machines_[number]; }
  SimProcess& clients() { return *machines_.back().process; }
  uint64_t Below(uint64_t limit) { return random() % limit; }

  void Start(int machine);
  // All may be called at any time, from a hook too.
  void Kill(int machine);
  void CutPower(int machine);
  void Wipe(int machine);
  void Freeze(int machine) { machines_[machine].frozen = true; }
  void Thaw(int machine);
  void After(Clock::duration delay, std::function<void()> work);

  // Returns whether `done` held in time.
  bool RunUntil(const std::function<bool()>& done, Clock::duration limit);
  void RunFor(Clock::duration time) {
    RunUntil([] { return false; }, time);
  }
  // Runs a task of the clients to its end.
  template <typename T>
  T Await(Task<T> task) {
    std::optional<T> result;
    Spawn(Store(std::move(task), result));
    RunUntil([&] { return result.has_value(); }, std::chrono::hours(1));
    return std::move(result).value();
  }
  void Spawn(Task<Status> task);

  std::mt19937_64 random;
  const Settings settings;
  bool has_coordinator = true;
  // Called after each event, and before each write or sync.
  std::function<void(int machine, Event event)> on_event;
  std::function<void(int machine)> on_disk_call;
  std::array<uint64_t, kEventNames.size()> events{};
  uint64_t lost_sectors = 0;
  uint64_t cross_rack_bytes = 0;

  uint64_t CountOf(Event event) const { return events[static_cast<size_t>(event)]; }

 private:
  friend class SimProcess;
  using Work = std::function<void(SimProcess&)>;

  template <typename T>
  static Task<Status> Store(Task<T> task, std::optional<T>& result) {
    result.emplace(co_await task);
    co_return Status();
  }
  // Runs `work` in that run of the machine's process, if it is still there.
  void Post(int machine, uint64_t run, Clock::duration delay, Work work);
  void Enter(int machine, uint64_t run, const Work& work);
  void Stop(int machine, const std::function<void(Machine&)>& then);
  void Carry(int from, int to, uint64_t run, size_t bytes, Work work);
  void ResetConnections(int machine);

  TimePoint now_ = TimePoint() + std::chrono::hours(1);
  uint64_t serial_ = 0;
  std::multimap<TimePoint, std::function<void()>> agenda_;
  std::vector<Machine> machines_;  // The clients' comes last.
};

}  // namespace stripeline::volume
