#pragma once

#include <gtest/gtest.h>

#include "config/config.hpp"
#include "support/files.hpp"

namespace order_proxy {

/// The settings of a legacy at http://legacy/orders, with more of them in TOML.
inline Config configured(const std::string& toml) {
  const test::TempFolder folder;
  Written flags{{"config", {folder.write("settings.toml", toml)}}};
  if (!toml.starts_with("reference =") && toml.find("\nreference =") == std::string::npos)
    flags["reference"] = {"/orderRef"};
  if (toml.find("legacy-url") == std::string::npos) flags["legacy-url"] = {"http://legacy/orders"};
  if (toml.find("lookup-url") == std::string::npos) flags["no-lookup"] = {"true"};
  return parse_config(read_sources(flags));
}

inline Resource described(const std::string& toml) {
  return configured(toml).only_resource();
}

inline testing::AssertionResult is_refused(const std::string& toml, std::string_view words) {
  try {
    described(toml);
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "it was accepted";
}

}  // namespace order_proxy
