#pragma once

#include <list>
#include <memory>

#include "commands/init/canary.hpp"
#include "commands/init/report.hpp"
#include "config/config.hpp"

namespace order_proxy {
class WaitingLegacy;
}

namespace order_proxy::probing {

/// Makes every call of `init` and `check`, exactly as `serve` would. It keeps track of the canaries that it
/// has placed, and it alone decides whether a DELETE is safe.
class Prober {
 public:
  /// Where the DELETE's URL comes from. To a guessed one, a DELETE goes only right after a GET of the same
  /// URL has shown the canary.
  enum class DeleteUrl { unknown, guessed, given };

  struct Removal {
    CallResult result;   ///< The last answer.
    std::string advice;  ///< Why the canary may still be there. Empty if it is gone.

    [[nodiscard]] bool is_done() const { return advice.empty(); }
  };

  Prober(const Config& config, DeleteUrl delete_url);
  ~Prober();

  /// For the calls that follow.
  void use(const Config& config);
  void know(DeleteUrl delete_url) { delete_url_ = delete_url; }
  [[nodiscard]] const Resource& resource() const { return resource_; }
  [[nodiscard]] const Policy& policy() const { return resource_.policy; }

  CallResult create(const Canary& canary);
  std::vector<CallResult> create_at_once(const Canary& canary, int copies);
  CallResult look_up(const Canary& canary);
  /// For the result of a POST: if that is only `accepted`, gives the order a deadline to turn up.
  CallResult look_up_after(const CallResult& creation, const Canary& canary);
  CallResult look_at_delete_url(const Canary& canary, const std::string& id);
  bool is_seen_at_delete_url(const Canary& canary, const std::string& id);
  /// Deletes each order that the canary has made, and makes sure by the lookup that they are gone.
  Removal remove(const Canary& canary);
  /// Whether a DELETE can be tried on a canary that is gone. Not by id, since the legacy may have given that
  /// id to somebody's new order by now.
  [[nodiscard]] bool may_delete_unseen() const {
    return delete_url_ == DeleteUrl::given && !policy().deletes_by_id;
  }
  CallResult delete_nothing(const Canary& canary);

  /// The canary's order has this id, though the settings under which it was placed could not tell.
  void note_id(const Canary& canary, const std::string& id);
  /// The canary seems to have outlived its DELETE.
  void note_survivor(const Canary& canary, const std::string& id);
  /// The legacy has stored the canary under a shorter reference.
  void note_cut(const Canary& canary, const Reference& stored);

  /// Removes the canaries that nobody has tried to remove, and names all that may be left.
  void clean_up(Report& report);

 private:
  /// A canary that may be at the legacy.
  struct Placed {
    Canary canary;
    std::vector<std::string>
        ids;                    ///< One for each order that is known to be ours; empty text if it has no id.
    bool may_yet_land = false;  ///< A POST of it is still open.
    bool was_tried = false;
    bool ids_are_doubtful = false;  ///< They may be other orders' ids, so they are not told to the operator.
  };

  [[nodiscard]] Call call_of(Verb verb, const Canary& canary, const std::string& id = "");
  CallResult send(Call call);
  Placed& entry_of(const Canary& canary);
  void record(const Canary& canary, const CallResult& creation);
  void compare_id(const Canary& canary, const std::string& id);
  void adopt_what_the_lookup_shows(Placed& placed);
  Removal remove_orders(Placed& placed);
  std::optional<Removal> objection_to_delete(const Canary& canary, const std::string& id);
  Removal delete_one(const Canary& canary, const std::string& id);

  Resource resource_;
  DeleteUrl delete_url_;
  std::unique_ptr<WaitingLegacy> legacy_;
  std::list<Placed> placed_;
  std::pair<OrderId, std::uint64_t> attempt_key_;
  std::optional<std::pair<Reference, std::string>> first_id_;  ///< Of the first canary that got one.
  bool ids_differ_ = false;                                    ///< Another canary has got another.
};

}  // namespace order_proxy::probing
