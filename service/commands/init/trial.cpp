#include "commands/init/trial.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <set>
#include <thread>

#include "core/protocol/reference.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::check {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

bool succeeded(const CallResult& result) {
  return is_success(result.status());
}

std::string outcome_of(const CallResult& result) {
  if (!result.response) return fmt::format("no answer ({})", result.cause);
  return fmt::format("{} in {} ms", result.status(),
                     std::chrono::round<Duration>(result.ended - result.started).count());
}

std::string why_not_created(const CallResult& result) {
  const int status = result.status();
  if (result.fate == CallResult::Fate::unsent) return "The legacy cannot be reached. Check --legacy-url.";
  if (status == 0 || status >= 500)
    return "The legacy failed. Nothing shows whose order a DELETE would hit, so none was sent.";
  if (is_unauthorized(status)) return "The legacy refuses the client key. Check --header.";
  if (status == 404 || status == 405) return "The legacy takes no orders at this URL. Check --legacy-url.";
  if (status == 409) {
    return "The legacy has this order already, and it was left alone. If the reference is new, the unique "
           "field is another one: check --reference.";
  }
  if (status < 400) return "The proxy follows no redirect. Give --legacy-url the URL that this one leads to.";
  return "The legacy refuses the sample. If it minds the form of the reference, choose one with --canary. It "
         "says: " +
         printable(result.response->body.substr(0, 300));
}

std::string_view why_not_deleted(const CallResult& result) {
  const int status = result.status();
  if (status == 404) {
    return "The order exists, yet its DELETE finds nothing. After a time-out the proxy would read this 404 "
           "as \"purged\", and leave a ghost order. Mend --delete-url. Or --reference is not the unique "
           "field, and the order was placed under the sample's own reference.";
  }
  if (is_unauthorized(status))
    return "The client key may create orders but not delete them. Such orders would be stuck.";
  if (!is_success(status) && !is_worth_retrying(status)) {
    return "The legacy refuses the DELETE, so orders that need one would be stuck. Mend --delete-url.";
  }
  return "The DELETE did not finish. The proxy would keep trying, and the reference would be blocked "
         "meanwhile.";
}

class Trial {
 public:
  explicit Trial(const Plan& plan) : plan_(plan), policy_(plan.policy), canary_(plan.canary) {}

  bool run() {
    if (is_free() && create() && duplicate()) {
      look_up("lookup", true);
      if (may_delete() && remove("delete", canary_, id_)) after_delete();
    }
    for (const auto& [reference, id] : left_) {
      fmt::print("\nThe order {}{} may still be at the legacy. Remove it by hand.\n",
                 printable(reference.text), id.empty() ? "" : fmt::format(" (id {})", printable(id)));
    }
    fmt::print("\n{}\n", is_well_ ? "The settings fit this legacy." : "Do not serve with these settings.");
    return is_well_;
  }

 private:
  bool tell(std::string_view step, const CallResult& result, bool is_good, std::string_view if_bad) {
    fmt::print("{:<6}{:<14}{}\n", is_good ? "ok" : "WRONG", step, outcome_of(result));
    if (!is_good) note(if_bad);
    std::fflush(stdout);
    is_well_ = is_well_ && is_good;
    return is_good;
  }

  static void note(std::string_view text) { fmt::print("      {}\n", text); }

  [[nodiscard]] Call call_of(Verb verb, const Canary& canary, const std::string& id = "") const {
    return {.verb = verb,
            .reference = canary.reference,
            .legacy_id = id,
            .envelope = plan_.envelope,
            .body = verb == Verb::post ? canary.body : nullptr,
            .send_by = steady_clock::now() + policy_.deadline,
            .timeout = policy_.settle};
  }

  CallResult post(const Canary& canary) {
    CallResult result = plan_.call(call_of(Verb::post, canary));
    const bool is_in_doubt = result.fate == CallResult::Fate::unanswered || result.status() >= 500;
    if (succeeded(result) || is_in_doubt) left_.emplace(canary.reference, result.legacy_id);
    return result;
  }

  bool is_free() {
    if (!policy_.has_lookup) return true;
    const CallResult result = plan_.call(call_of(Verb::lookup, canary_));
    return tell("lookup first", result, result.status() == 404,
                succeeded(result)
                    ? "The lookup finds an order that was not created yet. Either the canary's reference is "
                      "in use, or --lookup-url answers 2xx to anything, and every order would be refused."
                    : "The lookup of a free reference must answer 404, or no order is sent. Check "
                      "--lookup-url and --header.");
  }

  bool create() {
    const CallResult result = post(canary_);
    if (!tell("create", result, succeeded(result), succeeded(result) ? "" : why_not_created(result)))
      return false;
    id_ = result.legacy_id;
    if (result.ended - result.started > policy_.deadline)
      note("That was after --deadline: a consumer would have got a 504.");
    tell("its id", result, policy_.deletes_by_id ? !protocol::flaw_of_reference(id_) : !id_.empty(),
         "The answer has no usable id at --legacy-id, so the ledger could not tell this order from another. "
         "Mend that pointer.");
    return true;
  }

  /// Returns whether the canary is still known to be ours.
  bool duplicate() {
    const CallResult result = post(canary_);
    const bool is_refused = is_client_error(result.status());
    tell("duplicate", result, is_refused,
         succeeded(result) ? "The legacy took the same reference twice, so it does not keep that field "
                             "unique. Check --reference."
                           : "A duplicate must get a 4xx. After anything else the proxy sends a DELETE, "
                             "which may hit the first order.");
    if (is_refused && result.status() != 409)
      note("It is not a 409, so only a lookup can reveal a --settle that is too short.");
    if (!succeeded(result)) return true;
    if (result.legacy_id != id_) twin_id_ = result.legacy_id;
    // A legacy that answers 2xx for an order that it had already may have done so the first time too.
    return canary_.is_random || policy_.has_lookup;
  }

  void look_up(std::string_view step, bool should_exist) {
    if (!policy_.has_lookup) return;
    const CallResult result = plan_.call(call_of(Verb::lookup, canary_));
    if (should_exist) {
      tell(step, result, succeeded(result),
           "The order exists, yet the lookup does not find it. The proxy would take references that are in "
           "use for free, and might delete their orders. Mend --lookup-url.");
      if (succeeded(result) && policy_.deletes_by_id) {
        tell("lookup's id", result, result.legacy_id == id_,
             "The lookup has another id at --legacy-id than the order's, or none. A DELETE by that id would "
             "miss the order.");
      }
    } else {
      tell(step, result, result.status() == 404,
           "The lookup still finds the deleted order, or fails. The reference could never be used again.");
    }
  }

  /// A wrong --legacy-id may point at a customer's number, which is some other order's id.
  bool may_delete() {
    if (!policy_.deletes_by_id) return true;
    if (protocol::flaw_of_reference(id_)) return false;
    const CallResult seen = plan_.look_at_delete_url(call_of(Verb::lookup, canary_, id_));
    if (succeeded(seen)) {
      return tell("id's order", seen, seen.response->body.find(canary_.reference.text) != std::string::npos,
                  "What is at --delete-url under this id does not mention the canary, so no DELETE was sent. "
                  "Check --legacy-id.");
    }
    const CallResult second = post(plan_.second_canary);
    return tell(
               "second order", second,
               succeeded(second) && !protocol::flaw_of_reference(second.legacy_id) && second.legacy_id != id_,
               "A second order did not get an id of its own, so no DELETE was sent. Check --legacy-id.") &&
           remove("delete second", plan_.second_canary, second.legacy_id);
  }

  struct Purge {
    CallResult result;
    bool is_done = false;
  };

  /// As rule 5 has it, a 202 is followed up, and a 404 after it means that it has worked.
  [[nodiscard]] Purge purge(const Canary& canary, const std::string& id) const {
    const auto give_up_at = steady_clock::now() + policy_.deadline;
    CallResult result = plan_.call(call_of(Verb::purge, canary, id));
    while (result.status() == 202 && steady_clock::now() < give_up_at) {
      std::this_thread::sleep_for(500ms);
      result = plan_.call(call_of(Verb::purge, canary, id));
      if (result.status() == 404) return {result, true};
    }
    return {result, succeeded(result) && result.status() != 202};
  }

  bool remove(std::string_view step, const Canary& canary, const std::string& id) {
    const auto [result, is_done] = purge(canary, id);
    if (!tell(step, result, is_done, why_not_deleted(result))) return false;
    left_.erase({canary.reference, id});
    return true;
  }

  void after_delete() {
    if (twin_id_ && !remove("delete twin", canary_, *twin_id_)) return;
    look_up("lookup again", false);
    const auto [again, is_done] = purge(canary_, id_);
    tell("delete again", again, is_done || again.status() == 404,
         "A DELETE of what is not there must answer 404 or 2xx. Orders that the legacy never saved would not "
         "settle.");

    const CallResult anew = post(canary_);
    if (!succeeded(anew)) left_.emplace(canary_.reference, id_);
    if (tell("create again", anew, succeeded(anew),
             "The DELETE reported success, but the order cannot be placed again. Either --delete-url answers "
             "2xx without deleting, or the legacy keeps the references of deleted orders.") &&
        (!policy_.deletes_by_id || !protocol::flaw_of_reference(anew.legacy_id))) {
      remove("clean up", canary_, anew.legacy_id);
    }
  }

  const Plan& plan_;
  const Policy& policy_;
  const Canary& canary_;
  std::string id_;
  std::optional<std::string> twin_id_;
  std::set<std::pair<Reference, std::string>> left_;  ///< What may exist at the legacy, with its id if known.
  bool is_well_ = true;
};

}  // namespace

bool run_trial(const Plan& plan) {
  return Trial(plan).run();
}

}  // namespace order_proxy::check
