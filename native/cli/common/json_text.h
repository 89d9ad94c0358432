#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace stripeline::cli {

// What every command prints with --json, line end included. It is all in ASCII, so that no control
// character reaches a terminal. A byte that is not UTF-8, as in some file names, becomes U+FFFD.
std::string JsonText(const nlohmann::json& object);
std::string ErrorJson(std::string_view message);

}  // namespace stripeline::cli
