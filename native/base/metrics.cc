#include "base/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <mutex>

#include "base/log.h"

namespace stripeline {
namespace {

// prometheus-cpp throws on a malformed name, and on one name for two kinds of metric.
template <typename Builder, typename Change>
void Update(prometheus::Registry& registry, Builder builder, const Metrics::Series& series,
            const Change& change) {
  try {
    change(builder.Name(series.name).Help(series.help).Register(registry));
  } catch (const std::exception& error) {
    Log(LogLevel::kError, "cannot record the metric {}: {}", series.name, error.what());
  }
}

bool HasLabels(const prometheus::ClientMetric& metric, const Metrics::Labels& labels) {
  const auto matching = std::count_if(metric.label.begin(), metric.label.end(), [&](auto& label) {
    const auto wanted = labels.find(label.name);
    return wanted != labels.end() && wanted->second == label.value;
  });
  return static_cast<size_t>(matching) == labels.size();
}

}  // namespace

struct Metrics::State {
  const std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  std::mutex exposer_mutex;
  std::unique_ptr<prometheus::Exposer> exposer;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

Status Metrics::Serve(const Address& address) {
  const std::lock_guard lock(state_->exposer_mutex);
  try {
    // The timeout keeps silent clients from holding both threads, and so a shutdown, for long.
    state_->exposer = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", address.ToString(), "num_threads", "2", "request_timeout_ms", "3000"});
    state_->exposer->RegisterCollectable(state_->registry);
  } catch (const std::exception&) {
    return MakeError(ErrorCode::kUnavailable,
                     "cannot serve metrics on {}: the port is taken, or the address is not this "
                     "machine's; change metrics_listen",
                     address.ToString());
  }
  return {};
}

void Metrics::Count(const Series& counter, double amount, const Labels& labels) {
  Update(*state_->registry, prometheus::BuildCounter(), counter,
         [&](auto& family) { family.Add(labels).Increment(amount); });
}

void Metrics::Set(const Series& gauge, double value, const Labels& labels) {
  Update(*state_->registry, prometheus::BuildGauge(), gauge,
         [&](auto& family) { family.Add(labels).Set(value); });
}

void Metrics::ObserveSeconds(const Series& histogram, double seconds) {
  const prometheus::Histogram::BucketBoundaries buckets = {
      0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300};
  Update(*state_->registry, prometheus::BuildHistogram(), histogram,
         [&](auto& family) { family.Add({}, buckets).Observe(seconds); });
}

double Metrics::Value(const std::string& name, const Labels& labels) const {
  double sum = 0;
  for (const prometheus::MetricFamily& family : state_->registry->Collect()) {
    if (family.name != name) continue;
    const bool is_counter = family.type == prometheus::MetricType::Counter;
    for (const prometheus::ClientMetric& metric : family.metric) {
      if (HasLabels(metric, labels)) sum += is_counter ? metric.counter.value : metric.gauge.value;
    }
  }
  return sum;
}

}  // namespace stripeline
