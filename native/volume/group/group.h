#pragma once

#include "volume/group/leader.h"
#include "volume/group/participant.h"
#include "volume/group/voter.h"

namespace stripeline::volume {

// One node's membership of one group. It hands requests to the parts of the running term, and calls
// an election when there is none.
class Group : public std::enable_shared_from_this<Group> {
 public:
  enum class Departure { kRetired, kRemoved };
  using OnDeparture = std::function<Task<Status>(std::shared_ptr<Group>, Departure)>;

  Group(Context& context, std::shared_ptr<Replica> replica, OnDeparture on_departure);

  void Start();
  // For good. Once this ends, its files may go.
  Task<Status> Stop();

  Task<Result<Reply>> Handle(Request request);
  GroupView View() const;
  bool IsRunning() const { return parts_ && !parts_->term->ended(); }
  Replica& replica() const { return *replica_; }
  // Has the leader commit what these data slots have in the log.
  void Evict(Mask slots);

 private:
  struct Parts {
    explicit Parts(std::shared_ptr<Term> running);

    const std::shared_ptr<Term> term;
    Heads heads;
    Participant participant;
    std::shared_ptr<Leader> leader;
  };

  Task<Result<Reply>> Begin(uint64_t epoch);
  Task<Result<Reply>> HandleInTerm(Request request);
  Task<Result<Reply>> ServeAsHead(std::shared_ptr<Head> head, Request request);
  Task<Result<Reply>> ServeAsLeader(std::shared_ptr<Parts> parts, Request request);
  Task<Result<Reply>> KeepMarks(Request::Marks marks);
  void OnEnd(const Error& cause);

  Task<Status> Watch(std::shared_ptr<Group> self);
  Task<Status> WatchTerm(std::shared_ptr<Parts> parts);
  Task<Status> WatchAbsent(Term& term);
  Task<Status> Stand();
  void ScheduleElection(Millis delay);
  Request Addressed(uint64_t epoch) const;

  Context& context_;
  Host& host_;
  const std::shared_ptr<Replica> replica_;
  const OnDeparture on_departure_;
  Voter voter_;
  std::shared_ptr<Parts> parts_;
  uint64_t last_begun_;  // Or accepted, before a restart.
  Signal changed_;
  bool stopped_ = false;

  bool standing_ = false;
  Mask salvage_ = 0;  // The logs to give up, if this member is the next to stand.
  uint64_t seen_epoch_ = 0;
  uint64_t yielded_after_ = 0;
  int failures_ = 0;  // Elections and terms in a row that came to nothing.
  std::string trouble_ = "it is starting";
  TimePoint next_election_;
  TimePoint next_audit_;
  TimePoint next_welcome_;
  Millis welcome_interval_{};
};

}  // namespace stripeline::volume
