// What the tests of every folder share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "base/result.h"

namespace stripeline {

// EXPECT_TRUE(IsOk(status)) prints the error.
template <typename Outcome>
::testing::AssertionResult IsOk(const Outcome& outcome) {
  if (outcome.ok()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << outcome.error().message;
}

// Holds if `outcome` failed with `code`, and `words` in its message.
template <typename Outcome>
::testing::AssertionResult FailsWith(const Outcome& outcome, ErrorCode code,
                                     std::string_view words = "") {
  if (outcome.ok()) return ::testing::AssertionFailure() << "it succeeded";
  const Error& error = outcome.error();
  if (error.code == code && error.message.find(words) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << ErrorName(error.code) << ": " << error.message;
}

inline std::vector<uint8_t> RandomBytes(size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<uint8_t> bytes(count + 8);
  for (size_t i = 0; i < count; i += 8) {
    const uint64_t word = random();
    __builtin_memcpy(&bytes[i], &word, 8);
  }
  bytes.resize(count);
  return bytes;
}

// A folder that is removed with this object.
class TempDir {
 public:
  TempDir() : path_(std::filesystem::temp_directory_path() / "stripeline-XXXXXX") {
    EXPECT_NE(::mkdtemp(path_.data()), nullptr);
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace stripeline
