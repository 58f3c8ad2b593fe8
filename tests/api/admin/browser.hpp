// Headless Chromium, driven over WebDriver.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/http.hpp"
#include "support/process.hpp"

namespace order_proxy::test {

// WebDriver's code points for keys that type nothing.
inline const std::string kTab = "\uE004";
inline const std::string kEnter = "\uE007";
inline const std::string kArrowDown = "\uE015";

// Elements are named by CSS selectors. Whatever the browser refuses is thrown.
class Browser {
 public:
  Browser();
  ~Browser();

  void open(const std::string& url) const;
  // Waits for the element, and clicks it with the mouse.
  void click(const std::string& selector) const;
  // Presses keys, wherever the focus is.
  void press(const std::string& keys) const;
  // Waits for the element, presses Tab until the focus is on it, and says whether it got there.
  [[nodiscard]] bool tab_to(const std::string& selector) const;
  void resize(int width, int height) const;
  void download_to(const std::string& folder) const;

  // The result of a JavaScript expression, in which `$` is the argument.
  Json evaluate(const std::string& expression, const std::string& argument = "") const;
  // What a person can read in all the elements that match, a line for each.
  std::string text(const std::string& selector) const;
  int count(const std::string& selector) const;
  // Waits until `text(selector)` has the part.
  testing::AssertionResult shows(const std::string& selector, const std::string& part) const;
  // What scripts and the Content-Security-Policy have complained of since the last call.
  std::string complaints() const;

 private:
  Json command(const std::string& method, const std::string& path, const std::string& body = "") const;
  // Waits for the element, and returns its id.
  std::string find(const std::string& selector) const;

  TempFolder home_;
  ReservedPort port_;
  Process driver_;
  std::string session_ = "/session";
};

}  // namespace order_proxy::test
