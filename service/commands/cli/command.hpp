#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace order_proxy {

/// A command or subcommand, as a handle that can be copied. It keeps CLI11, which is slow to compile, in
/// one file. What the options are bound to must live until the action has run.
class Command {
 public:
  struct Option {
    std::string name;  ///< `--name`, or for a positional argument `WORD`, or `[WORD]` if it may be left out.
    std::string shape;
    std::string help;
    std::string group = "Options";
    bool required = false;
  };

  Command(const std::string& name, const std::string& description, const std::string& version);

  Command add(const std::string& name, const std::string& description);
  /// What `target` holds beforehand is the default.
  Command& option(const Option& option, std::string& target);
  Command& option(const Option& option, std::vector<std::string>& target, bool repeats = true);
  Command& flag(const Option& option, bool& target);
  Command& footer(const std::string& text);
  /// The action returns the exit status. What it throws is printed, and the status is 2.
  Command& runs(std::function<int()> action);

  /// On the root: parses, and runs the action of the command that was named.
  int main(int argc, char** argv);

 private:
  struct Program;
  Command(std::shared_ptr<Program> program, CLI::App* app) : program_(std::move(program)), app_(app) {}

  std::shared_ptr<Program> program_;
  CLI::App* app_;
};

// For an action to capture: each returns what reads the option once it is parsed.

/// Nothing if it is not given, which is not the same as an empty value.
std::function<std::optional<std::string>()> add_option(Command& command, const Command::Option& option);
std::function<std::vector<std::string>()> add_repeated_option(Command& command,
                                                              const Command::Option& option);
std::function<bool()> add_flag(Command& command, const Command::Option& option);

}  // namespace order_proxy
