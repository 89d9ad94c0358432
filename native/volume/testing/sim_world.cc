#include "volume/testing/sim_world.h"

namespace stripeline::volume {
namespace {

using Micros = std::chrono::microseconds;
constexpr uint64_t kAnyRun = 0;

Error HungUp() { return {ErrorCode::kUnavailable, "hung up"}; }

}  // namespace

SimProcess::SimProcess(SimWorld& world, int machine)
    : world_(world),
      machine_(machine),
      run_(++world.serial_),
      executor([&world] { return world.now(); }),
      host{executor,
           *this,
           *this,
           world.settings,
           world.machine(machine).member,
           [&world] { return world.random(); },
           [this](Event event) {
             if (dying_) return;
             ++world_.events[static_cast<size_t>(event)];
             if (world_.on_event) world_.on_event(machine_, event);
           }} {}

SimMedium& SimProcess::medium() const { return world_.machine(machine_).medium; }

bool SimProcess::Proceed() {
  if (!dying_ && world_.on_disk_call) world_.on_disk_call(machine_);
  return !dying_;
}

Result<std::unique_ptr<File>> SimProcess::Create(const std::string& name) {
  if (!Proceed()) return Error{ErrorCode::kDisk, "no power"};
  medium().files[name] = std::make_shared<SimMedium::Contents>();
  return Open(name);
}

Result<std::unique_ptr<File>> SimProcess::Open(const std::string& name) {
  if (!medium().files.contains(name)) return Error{ErrorCode::kNotFound, name};
  return medium().Open(name, [this] { return Proceed(); });
}

Result<std::vector<std::string>> SimProcess::List() {
  std::vector<std::string> names;
  for (const auto& [name, contents] : medium().files) names.push_back(name);
  return names;
}

Status SimProcess::Remove(const std::string& name) {
  if (!Proceed()) return Error{ErrorCode::kDisk, "no power"};
  medium().files.erase(name);
  return {};
}

// A job may take effect, and the process die before it hears of that.
Task<Status> SimProcess::Run(Lane /*lane*/, std::function<Status()> job) {
  co_await executor.Sleep(Micros(world_.Below(world_.Below(20) == 0 ? 20'000 : 500)));
  Status outcome = job();
  co_await executor.Sleep(Micros(world_.Below(200)));
  co_return outcome;
}

Task<Result<Reply>> SimProcess::Call(Member to, Request request, TimePoint deadline) {
  const int target = std::stoi(to.address());
  const uint64_t call = ++world_.serial_;
  const Future<Result<Reply>> reply(executor);
  calls_.emplace(call, Waiting{target, reply});
  const SimWorld::Machine& machine = world_.machine(target);
  if (machine.process) {
    world_.Carry(machine_, target, machine.process->run_, request.ByteSizeLong(),
                 [request, from = machine_, run = run_, call](SimProcess& server) {
                   server.executor.Spawn(server.Serve(request, from, run, call));
                 });
  } else if (!machine.silent) {
    world_.Post(machine_, run_, Micros(100),
                [reply](SimProcess& /*self*/) { reply.Set(HungUp()); });
  }
  const bool answered = co_await reply.Await(deadline);
  calls_.erase(call);
  if (!answered) co_return Error{ErrorCode::kTimedOut, "no answer"};
  co_return std::move(reply.value());
}

Task<Status> SimProcess::Serve(Request request, int from, uint64_t run, uint64_t call) {
  Reply reply = Wrap(co_await node->Handle(std::move(request)));
  world_.Carry(machine_, from, run, reply.ByteSizeLong(), [reply, call](SimProcess& caller) {
    if (caller.calls_.contains(call)) caller.calls_.at(call).reply.Set(reply);
  });
  co_return Status();
}

void SimProcess::Abandon(const Member& to) { FailCallsTo(std::stoi(to.address())); }

void SimProcess::FailCallsTo(int machine) {
  for (const auto& [number, call] : calls_) {
    if (call.to == machine) call.reply.Set(HungUp());
  }
}

Task<std::vector<Member>> SimProcess::Roster() {
  std::vector<Member> helpers;
  for (int number = 0; number < world_.size() && world_.has_coordinator; ++number) {
    const SimWorld::Machine& machine = world_.machine(number);
    if (machine.process && !machine.frozen) helpers.push_back(machine.member);
  }
  co_return helpers;
}

SimWorld::SimWorld(uint64_t seed, int machine_count, int per_rack, const Settings& engine_settings)
    : random(seed), settings(engine_settings), machines_(machine_count + 1) {
  for (int number = 0; number < machine_count; ++number) {
    Member& member = machines_[number].member;
    member.set_name(fmt::format("helper-{:02}", number));
    member.set_rack(fmt::format("/rack-{:02}", number / per_rack));
    member.set_address(std::to_string(number));
    Start(number);
  }
  machines_.back().process = std::make_unique<SimProcess>(*this, machine_count);
  RunFor(Millis(100));
}

void SimWorld::Start(int machine) {
  if (machines_[machine].process) return;
  SimProcess& process =
      *(machines_[machine].process = std::make_unique<SimProcess>(*this, machine));
  process.node.emplace(process.host);
  if (machines_[machine].silent) ResetConnections(machine);
  Post(machine, process.run_, {},
       [](SimProcess& self) { self.executor.Spawn(self.node->Start()); });
}

// The process may be in the middle of a step, so it is destroyed once that has returned.
void SimWorld::Stop(int machine, const std::function<void(Machine&)>& then) {
  if (machines_[machine].process) machines_[machine].process->dying_ = true;
  After({}, [this, machine, then] {
    Machine& stopped = machines_[machine];
    stopped.process.reset();
    stopped.frozen = stopped.silent = false;
    stopped.held.clear();
    then(stopped);
    if (!stopped.silent) ResetConnections(machine);
  });
}

void SimWorld::Kill(int machine) {
  Stop(machine, [](Machine& /*stopped*/) {});
}

void SimWorld::CutPower(int machine) {
  Stop(machine, [this](Machine& stopped) {
    lost_sectors += stopped.medium.LosePower(random);
    stopped.silent = Below(2) == 0;
  });
}

void SimWorld::Wipe(int machine) {
  Stop(machine, [this](Machine& stopped) {
    stopped.medium.files.clear();
    stopped.silent = Below(2) == 0;
  });
}

void SimWorld::Thaw(int machine) {
  machines_[machine].frozen = false;
  for (std::function<void()>& work : std::exchange(machines_[machine].held, {})) {
    After(Micros(Below(1000)), std::move(work));
  }
}

void SimWorld::After(Clock::duration delay, std::function<void()> work) {
  agenda_.emplace(now_ + delay, std::move(work));
}

void SimWorld::Post(int machine, uint64_t run, Clock::duration delay, Work work) {
  After(delay, [this, machine, run, work = std::move(work)] { Enter(machine, run, work); });
}

void SimWorld::Enter(int machine, uint64_t run, const Work& work) {
  SimProcess* process = machines_[machine].process.get();
  if (process == nullptr || process->dying_ || (run != kAnyRun && run != process->run_)) return;
  if (machines_[machine].frozen) {
    machines_[machine].held.emplace_back([this, machine, run, work] { Enter(machine, run, work); });
    return;
  }
  work(*process);
  const TimePoint wake = process->executor.Run();
  if (wake >= process->wake_) return;
  process->wake_ = wake;
  Post(machine, process->run_, std::max(wake - now_, Clock::duration(1)), [wake](SimProcess& self) {
    if (self.wake_ == wake) self.wake_ = TimePoint::max();
  });
}

// As with TCP, what meets a cut arrives once that has healed.
void SimWorld::Carry(int from, int to, uint64_t run, size_t bytes, Work work) {
  const Machine& sender = machines_[from];
  const Machine& receiver = machines_[to];
  if (!sender.process || sender.process->dying_) return;
  const bool between_helpers = from != size() && to != size();
  if (between_helpers &&
      (sender.side != receiver.side || sender.estranged == to || receiver.estranged == from)) {
    return After(Millis(200 + Below(800)), [=, this] { Carry(from, to, run, bytes, work); });
  }
  if (between_helpers && sender.member.rack() != receiver.member.rack()) cross_rack_bytes += bytes;
  Post(to, run, Micros(20 + Below(Below(30) == 0 ? 30'000 : 500)), std::move(work));
}

void SimWorld::ResetConnections(int machine) {
  for (int other = 0; other <= size(); ++other) {
    Post(other, kAnyRun, {}, [machine](SimProcess& caller) { caller.FailCallsTo(machine); });
  }
}

void SimWorld::Spawn(Task<Status> task) {
  clients().executor.Spawn(std::move(task));
  Post(size(), kAnyRun, {}, [](SimProcess& /*clients*/) {});
}

bool SimWorld::RunUntil(const std::function<bool()>& done, Clock::duration limit) {
  const TimePoint end = now_ + limit;
  while (!done()) {
    if (agenda_.empty() || agenda_.begin()->first > end) {
      now_ = end;
      return false;
    }
    const auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
  }
  return true;
}

}  // namespace stripeline::volume
