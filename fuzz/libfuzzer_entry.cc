// What libFuzzer calls. It leaves these two arguments to us:
//
//   --fuzzer=NAME     the family of parsers
//   --seeds=FOLDER    first writes the family's seeds there
//
// Our own lines go to standard output, since -close_fd_mask=2 silences the parsers' logs.

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "fuzz/mutate.h"

// Only libFuzzer has it, and the ordinary build compiles this file too.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace stripeline::fuzz {
namespace {

struct Campaign {
  struct Counts {
    uint64_t tried = 0;
    uint64_t accepted = 0;
  };

  const Family* family = nullptr;
  std::array<Counts, 128> by_key;
};

Campaign campaign;

void PrintCounts() {
  for (const Parser& parser : *campaign.family) {
    const auto [tried, accepted] = campaign.by_key.at(parser.key);
    fmt::print("parser {} {:<18} accepted {} of {}\n", parser.key, parser.name, accepted, tried);
  }
}

std::string OptionValue(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) return std::string(argument.substr(prefix.size()));
  }
  return "";
}

void WriteSeeds(const std::string& folder) {
  for (const Parser& parser : *campaign.family) {
    int number = 0;
    for (const std::string& body : parser.seeds()) {
      std::ofstream(fmt::format("{}/{}-{}", folder, parser.name, ++number), std::ios::binary)
          << parser.key << body;
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
  const std::span arguments(*values, *count);
  const auto found = Families().find(OptionValue(arguments, "--fuzzer="));
  if (found == Families().end()) {
    fmt::print(stderr, "give --fuzzer=NAME, with a name that scripts/fuzz --help lists\n");
    std::_Exit(2);
  }
  campaign.family = &found->second;
  if (const std::string folder = OptionValue(arguments, "--seeds="); !folder.empty()) {
    WriteSeeds(folder);
  }
  return std::atexit(PrintCounts);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const Parser* parser = ParserOf(*campaign.family, input);
  if (parser == nullptr) return 0;
  Campaign::Counts& counts = campaign.by_key.at(parser->key);
  try {
    ++counts.tried;
    if (parser->check(std::string(input.substr(1)))) ++counts.accepted;
  } catch (const std::exception& broken) {
    fmt::print("BROKEN: {}: {}\n", parser->name, broken.what());
    std::fflush(stdout);
    std::abort();
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const Parser* parser = ParserOf(*campaign.family, input);
  const unsigned our_quarters = parser == nullptr ? 0 : parser->form == nullptr ? 1 : 3;
  if (seed % 4 >= our_quarters) return LLVMFuzzerMutate(data, size, max_size);
  const std::string body = Mutated(*parser, std::string(input.substr(1)), seed);
  const size_t kept = std::min(body.size(), max_size - 1);
  std::copy_n(body.begin(), kept, data + 1);
  return kept + 1;
}

}  // namespace stripeline::fuzz
