// Prometheus metrics, behind a face that keeps prometheus-cpp out of other files.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/address.h"
#include "base/result.h"

namespace stripeline {

// Safe on any thread. Each call looks its series up, so count per task or piece, not per slice.
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;
  // Declare one as a constant beside its user.
  struct Series {
    const char* name;
    const char* help;
  };

  Metrics();
  ~Metrics();

  // Serves /metrics until this object is destroyed.
  Status Serve(const Address& address);

  void Count(const Series& counter, double amount = 1, const Labels& labels = {});
  void Set(const Series& gauge, double value, const Labels& labels = {});
  // A gauge that is read at each request for /metrics. Call it before Serve.
  void Watch(const Series& gauge, std::function<double()> read);
  // Adds to a histogram whose buckets run from a millisecond to some minutes.
  void ObserveSeconds(const Series& histogram, double seconds);

  // The sum over a counter's or gauge's series that have all of `labels`; 0 if there is none.
  double Value(const std::string& name, const Labels& labels = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stripeline
