#include "cli/common/json_text.h"

#include <nlohmann/json.hpp>

namespace stripeline::cli {

std::string JsonText(const nlohmann::json& object) {
  return object.dump(2, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) +
         "\n";
}

std::string ErrorJson(std::string_view message) {
  return JsonText({{"error", std::string(message)}});
}

}  // namespace stripeline::cli
