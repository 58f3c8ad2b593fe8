#pragma once

#include <list>

#include "commands/init/caller.hpp"
#include "commands/init/places.hpp"
#include "commands/init/report.hpp"

namespace order_proxy::probing {

/// Places canaries, keeps track of their orders at the legacy, and alone decides whether a DELETE is safe.
class Prober : public Caller {
 public:
  /// Where the DELETE's URL comes from. To a guessed one, a DELETE goes only right after a GET of the same
  /// URL has shown the canary.
  enum class DeleteUrl { unknown, guessed, given };

  struct Removal {
    CallResult result;                      ///< The last answer.
    std::string advice;                     ///< Why the canary may still be there. Empty if it is gone.
    std::optional<Place> sign_of_deletion;  ///< In the record that the lookup still shows.

    [[nodiscard]] bool is_done() const { return advice.empty(); }
  };

  /// What the legacy has shown in passing.
  struct Habits {
    bool reuses_ids = false;    ///< An order got the id of a deleted order with another reference.
    int prompt_202s = 0;        ///< DELETEs that answered 202, and were done by the next call.
    bool has_slow_202 = false;  ///< Another such DELETE took longer, or named a job.
  };

  Prober(const Config& config, DeleteUrl delete_url) : Caller(config), delete_url_(delete_url) {}

  void know(DeleteUrl delete_url) { delete_url_ = delete_url; }
  [[nodiscard]] const Habits& habits() const { return habits_; }
  /// Until the lookup has found a canary, its misses prove nothing.
  [[nodiscard]] bool lookup_has_found() const { return lookup_has_found_; }

  CallResult create(const Canary& canary) { return create_at_once(canary, 1).front(); }
  std::vector<CallResult> create_at_once(const Canary& canary, int copies);
  /// For the result of a POST: if that is only `accepted`, gives the order a deadline to turn up.
  CallResult look_up_after(const CallResult& creation, const Canary& canary);
  /// Deletes each order that the canary has made, and makes sure by the lookup that they are gone.
  Removal remove(const Canary& canary);
  /// Sends a DELETE for a canary that is gone, if that is safe. By id it is not, since the legacy may have
  /// given that id to somebody's new order by now.
  std::optional<CallResult> delete_again(const Canary& canary);

  /// The canary's order has this id, though the settings under which it was placed could not tell.
  void note_id(const Canary& canary, const std::string& id);
  /// The canary seems to have outlived its DELETE.
  void note_survivor(const Canary& canary, const std::string& id);
  /// A DELETE that reports success proves nothing, so the canaries that no lookup saw go may all be left.
  void distrust_deletes();
  /// The legacy has the canary's order under another reference or credential.
  void note_move(const Canary& canary, const Canary& stored);
  /// The answer to the canary's latest POST looks like an error, so it is no ground for a DELETE. The canary
  /// is named at the end, unless the lookup shows by then what became of it.
  void doubt_latest_post(const Canary& canary);

  /// Removes the canaries that nobody has tried to remove, and names all that may be left.
  void clean_up(Report& report);

 private:
  /// An order at the legacy that is known to be ours.
  struct Made {
    std::string id;  ///< Empty if none is known.
    enum class State { there, asked_to_go, gone } state = State::there;
  };

  /// A canary that may be at the legacy.
  struct Placed {
    Canary canary;
    std::vector<Made> orders;
    bool is_unclear = false;    ///< A POST of it failed, and may have left an order that is not in `orders`.
    bool may_yet_land = false;  ///< A POST of it is still open.
    bool was_accepted = false;  ///< A POST of it got a 202, so its order may turn up late.
    bool was_tried = false;     ///< An attempt to remove it has failed, and `clean_up` makes no other.
    bool is_gone_unseen = false;    ///< Only the answer to its DELETE says that it is gone.
    bool has_latest_post = false;   ///< The last of `orders` stands for the latest POST.
    bool ids_are_doubtful = false;  ///< They may be other orders' ids, so they are not told to the operator.
  };

  Placed& entry_of(const Canary& canary);
  void compare_id(const Canary& canary, const std::string& id);
  void adopt_records(Placed& placed, const CallResult& seen);
  bool may_be_left(const Canary& canary, const Made& order, bool is_missed, bool has_deleted);
  Removal remove_orders(Placed& placed);
  std::optional<Removal> objection_to_delete(const Placed& placed, const Target& target,
                                             const CallResult& seen);
  Removal delete_one(Placed& placed, Made& order, const CallResult& seen);
  [[nodiscard]] Duration wait_for_removal(bool is_accepted) const;
  Removal await_removal(const Canary& canary, const Target& target, const CallResult& seen,
                        CallResult answer);

  DeleteUrl delete_url_;
  std::list<Placed> placed_;
  Habits habits_;
  std::map<std::string, Reference> owners_;  ///< By id: the canary that had it last.
  bool lookup_has_found_ = false;
  bool has_waited_in_vain_ = false;  ///< A DELETE never took effect, so later ones are not waited for.
};

}  // namespace order_proxy::probing
