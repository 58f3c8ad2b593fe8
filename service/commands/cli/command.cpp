#include "commands/cli/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

namespace order_proxy {
namespace {

constexpr int kFailed = 2;

CLI::Option* describe(CLI::Option* added, const Command::Option& option) {
  const bool is_required = option.required || option.name.find_first_of("-[") != 0;
  return added->type_name(option.shape)->group(option.group)->required(is_required);
}

std::string bare_name(const Command::Option& option) {
  return option.name.starts_with('[') ? option.name.substr(1, option.name.size() - 2) : option.name;
}

}  // namespace

struct Command::Program {
  CLI::App root;
  std::function<int()> action;
};

Command::Command(const std::string& name, const std::string& description, const std::string& version)
    : program_(std::make_shared<Program>()), app_(&program_->root) {
  app_->name(name)->description(description)->set_version_flag("--version", name + " " + version);
  app_->get_formatter()->column_width(36);
}

Command Command::add(const std::string& name, const std::string& description) {
  app_->require_subcommand(0, 1);
  return {program_, app_->add_subcommand(name, description)};
}

Command& Command::option(const Option& option, std::string& target) {
  describe(app_->add_option(bare_name(option), target, option.help), option)->default_str(target);
  return *this;
}

Command& Command::option(const Option& option, std::vector<std::string>& target, bool repeats) {
  const auto keep = [&target](const CLI::results_t& values) {
    target = values;
    return true;
  };
  describe(app_->add_option(bare_name(option), keep, option.help), option)
      ->multi_option_policy(repeats ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
  return *this;
}

Command& Command::flag(const Option& option, bool& target) {
  app_->add_flag(option.name, target, option.help)->group(option.group);
  return *this;
}

Command& Command::footer(const std::string& text) {
  app_->footer(text);
  return *this;
}

Command& Command::runs(std::function<int()> action) {
  app_->callback([program = program_.get(), action = std::move(action)] { program->action = action; });
  return *this;
}

int Command::main(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
    if (program_->action) return program_->action();
    fmt::print(stderr, "{}", app_->help());
  } catch (const CLI::ParseError& error) {
    if (app_->exit(error) == 0) return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", app_->get_name(), error.what());
  }
  return kFailed;
}

std::function<std::optional<std::string>()> add_option(Command& command, const Command::Option& option) {
  const auto values = std::make_shared<std::vector<std::string>>();
  command.option(option, *values, false);
  return [values] { return values->empty() ? std::nullopt : std::optional(values->front()); };
}

std::function<bool()> add_flag(Command& command, const Command::Option& option) {
  const auto is_on = std::make_shared<bool>();
  command.flag(option, *is_on);
  return [is_on] { return *is_on; };
}

std::function<std::vector<std::string>()> add_repeated_option(Command& command,
                                                              const Command::Option& option) {
  const auto values = std::make_shared<std::vector<std::string>>();
  command.option(option, *values);
  return [values] { return *values; };
}

}  // namespace order_proxy
