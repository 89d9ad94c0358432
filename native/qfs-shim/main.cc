#include "qfs-shim/relay.h"

int main(int argc, char** argv) {
  using stripeline::qfs::Relay;
  using stripeline::qfs::RelaySettings;
  return stripeline::RunDaemon(
      argc, argv,
      {"stripeline-qfs-relay", "Turns a QFS chunkserver's recoveries into pipelined repairs.",
       [](stripeline::SettingsFile& file) -> stripeline::StartService {
         return [settings = RelaySettings::Read(file)] { return Relay::Start(settings); };
       }});
}
