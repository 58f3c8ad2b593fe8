#pragma once

#include "admin_rig.hpp"
#include "browser.hpp"

namespace order_proxy::test {

class Console : public AdminRig {
 protected:
  void TearDown() override { EXPECT_EQ(browser.complaints(), ""); }

  void open(const std::string& page = "") const {
    browser.open("http://127.0.0.1:" + std::to_string(proxy.admin_port()) + "/#/" + page);
  }
  void search(const std::string& text) const {
    open("orders");
    browser.press("/" + text + kEnter);
  }
  double left_of(const std::string& selector) const {
    return std::stod(
        browser.evaluate("document.querySelector($).getBoundingClientRect().left", selector).dump());
  }

  Browser browser;
};

}  // namespace order_proxy::test
