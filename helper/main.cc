#include <malloc.h>

#include <cstdlib>

#include "helper/helper.h"

namespace stripeline {
namespace {

// Only before the first thread starts.
void TuneProcess() {
  // A fixed threshold sends disk buffers back to the kernel as each plan ends. The default one
  // rises, after which every thread's arena keeps its own peak.
  ::mallopt(M_MMAP_THRESHOLD, 256 * kKiB);  // NOLINT(concurrency-mt-unsafe)
}

StartService Configure(SettingsFile& file) {
  const char* faults = std::getenv("STRIPELINE_FAULTS");  // NOLINT(concurrency-mt-unsafe)
  return [settings = HelperSettings::Read(file), faults]() -> Result<std::unique_ptr<Service>> {
    SL_ASSIGN(std::unique_ptr<Service> helper,
              Helper::Start(settings, faults == nullptr ? "" : faults));
    return helper;
  };
}

}  // namespace
}  // namespace stripeline

int main(int argc, char** argv) {
  stripeline::TuneProcess();
  return stripeline::RunDaemon(
      argc, argv,
      {"stripeline-helper", "Runs Stripeline's plans on the blocks of one node.",
       stripeline::Configure});
}
