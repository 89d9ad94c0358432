#include "base/metrics.h"

#include <netdb.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread_group.h"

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

void Knock(const Address& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0)
    return;
  const int caller = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (caller >= 0) {
    std::ignore = connect(caller, found->ai_addr, found->ai_addrlen);
    close(caller);
  }
  freeaddrinfo(found);
}

struct WatchedGauges : prometheus::Collectable {
  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families;
    for (const auto& [series, read] : gauges) {
      families.push_back({series.name, series.help, prometheus::MetricType::Gauge, {}});
      families.back().metric.emplace_back().gauge.value = read();
    }
    return families;
  }

  std::vector<std::pair<Metrics::Series, std::function<double()>>> gauges;
};

}  // namespace

struct Metrics::State {
  const std::shared_ptr<WatchedGauges> watched = std::make_shared<WatchedGauges>();
  const std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  std::mutex exposer_mutex;
  std::unique_ptr<prometheus::Exposer> exposer;
  Address address;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

// The server looks for the order to stop only every 2 s, or when somebody calls.
Metrics::~Metrics() {
  if (!state_->exposer) return;
  std::atomic<bool> stopped = false;
  Result<std::thread> knocker = StartThread([&] {
    while (!stopped) {
      Knock(state_->address);
      std::this_thread::sleep_for(Millis(20));
    }
  });
  state_->exposer.reset();
  stopped = true;
  if (knocker.ok()) knocker->join();
}

Status Metrics::Serve(const Address& address) {
  const std::lock_guard lock(state_->exposer_mutex);
  try {
    // The timeout keeps silent clients from holding both threads, and so a shutdown, for long.
    state_->exposer = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", address.ToString(), "num_threads", "2", "request_timeout_ms", "3000"});
    state_->exposer->RegisterCollectable(state_->registry);
    state_->exposer->RegisterCollectable(state_->watched);
    state_->address = {address.host,
                       static_cast<uint16_t>(state_->exposer->GetListeningPorts().front())};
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

void Metrics::Watch(const Series& gauge, std::function<double()> read) {
  state_->watched->gauges.emplace_back(gauge, std::move(read));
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
