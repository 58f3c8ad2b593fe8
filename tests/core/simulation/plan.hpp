#pragma once

#include <string>

#include "core/coordinator/coordinator.hpp"
#include "core/simulation/world.hpp"

namespace order_proxy::simulation {

/// What a seed decides before its run starts. Each kind of fault is off in about half of the runs, so that
/// the others meet without it, and it cannot serve as an excuse.
struct Plan {
  /// Each process varies these, as replicas do in the middle of a roll-out.
  Coordinator::Settings settings;
  int replicas = 1;
  bool names_consumers = false;  ///< `--consumer-header`. Without it, a new token is a new consumer.
  bool is_patient = false;       ///< No queued order runs out of attempts or time.
  Duration retention = kForever;

  bool legacy_folds_case = false;
  bool legacy_keeps_clients_apart = false;
  bool lookup_is_a_search = false;
  /// What becomes of a dot in a path. It is mended when the faults stop.
  enum class Router { follows, cuts, refuses } router = Router::follows;
  bool has_stragglers = false;    ///< A POST may land after its window.
  bool rolls_back = false;        ///< Once, the ledger goes back to a snapshot.
  bool gaps_are_unknown = false;  ///< Nothing shows whether history is missing after that, or after a crash.
  /// How the legacy breaks what a proxy might assume of it. One at a time, so that none excuses another.
  enum class Quirk {
    none,
    blind_key,      ///< The first client may write, but its lookups show nothing.
    hides_drafts,   ///< The lookup never shows some orders.
    reuses_ids,     ///< Staff remove confirmed orders, and their ids go to new ones.
    refusals_save,  ///< A POST saves its order, and is then refused.
    late_deletes,   ///< A DELETE that was never answered lands on a later order.
    is_renamed,     ///< Later processes reach the same legacy under other URLs.
    is_replaced,    ///< Later processes reach another legacy, which counts its ids from 1 again.
    garbles,        ///< Most answers to a POST name no order, although it is saved.
  } quirk = Quirk::none;

  [[nodiscard]] bool is_blind() const { return quirk == Quirk::blind_key || quirk == Quirk::hides_drafts; }
  [[nodiscard]] bool waits_after_rollback() const { return rolls_back && settings.policy.accepts_duplicates; }
  [[nodiscard]] bool changes_route() const {
    return quirk == Quirk::is_renamed || quirk == Quirk::is_replaced;
  }

  int orders = 0;
  int references = 0;
  int clients = 0;
  Duration rush{};  ///< Orders start, and faults strike, for this long.

  struct {
    double async, keyed, duplicate, hang_up, give_up, correct, cancel, look_alike, rotate, preexisting;
  } habits{};  ///< Per order, request or reference.
  struct {
    double unreachable, slow, lost, gateway, error, refusal, nameless, false_404;
  } legacy{};  ///< Per call.
  struct {
    double page, route_away, accepted, echo, replay, false_deleted, lag;
  } lies{};  ///< Per call: answers whose status is not the whole truth.
  struct {
    double slow, failed, unknown;
  } ledger{};  ///< Per operation.
  struct {
    double crash, pause, drain, wall_step, outage;
  } process{};  ///< Per turn of an event loop.
};

Plan draw_plan(Dice& dice);
std::string describe(const Plan& plan);

}  // namespace order_proxy::simulation
