#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "core/protocol/advice.hpp"
#include "core/protocol/reference.hpp"
#include "db/reports/orders.hpp"
#include "ops/reports/forms.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::ledger_commands {
namespace {

using reports::History;
using reports::Stats;

constexpr std::int64_t kRowsOfAPage = 1000;

int list(sql::Connection& ledger, const reports::Filter& filter, Format format, std::int64_t limit) {
  Records records(
      format, {"created_at", "reference", "state", "attempts", "legacy_id", "consumer", "batch", "trouble"});
  records.name_resources_of(ledger);
  reports::describe(Order{}, [&](auto fields) { records.begin(fields); });
  std::optional<OrderId> next;
  do {
    const auto page = reports::list(ledger, filter, std::min(limit - records.count(), kRowsOfAPage), next);
    for (const Order& order : page.orders)
      reports::describe(order, [&](auto fields) { records.add(fields); });
    next = page.next;
  } while (next && records.count() < limit);
  records.end();

  if (format == Format::table && records.count() == 0) fmt::print(stderr, "No order matches.\n");
  if (format == Format::table && next)
    fmt::print(stderr, "These are the newest {}. --limit all shows the rest.\n", limit);
  return 0;
}

std::string story_of(const Event& event) {
  return reports::line_of(event) + (event.error_text.empty() ? "" : "; the legacy said: " + event.error_text);
}

void say_fact(std::string_view label, std::string_view value) {
  if (!value.empty()) say(fmt::format("  {:<12}{}", label, printable(value)));
}

std::string story_of(const Webhook& webhook) {
  std::string story = fmt::format("webhook {} {}", webhook.type(), name_of(webhook.delivery));
  if (webhook.delivery == Delivery::waiting) story += " until " + format_time(webhook.due_at);
  if (!webhook.result.empty())
    story += fmt::format(", tried {}: {}", counted(webhook.tries, "time"), webhook.result);
  return story;
}

/// A webhook is listed among the events at the time of its last try.
void say_timeline(const History& history) {
  Records timeline(Format::table);
  const auto add = [&](WallTime time, const auto& entry) {
    const std::string at = format_time(time);
    const std::string story = story_of(entry);
    const auto row = std::to_array<Field>({{"time", at},
                                           {"attempt", std::int64_t{entry.attempt}},
                                           {"state", name_of(entry.state)},
                                           {"event", story}});
    if (timeline.count() == 0) timeline.begin(row);
    timeline.add(row);
  };
  std::vector<Webhook> webhooks = history.webhooks;
  std::ranges::sort(webhooks, {}, &Webhook::updated_at);
  auto webhook = webhooks.begin();
  for (const Event& event : history.events) {
    for (; webhook != webhooks.end() && webhook->updated_at < event.at; ++webhook)
      add(webhook->updated_at, *webhook);
    add(event.at, event);
  }
  for (; webhook != webhooks.end(); ++webhook) add(webhook->updated_at, *webhook);
  timeline.end();
}

void say_history(const History& history) {
  const Order& order = history.order;
  say(fmt::format("{} is {}", printable(order.reference.text), name_of(order.state)));
  say(printable(reports::summary_of(history)));
  if (order.resource != kDefaultResource) say_fact("resource", order.resource.text);
  say_fact("consumer", order.is_import() ? "none: it was imported" : order.consumer.text);
  say_fact("batch", order.batch);
  say_fact("legacy id", may_exist(order) ? order.legacy_id : "");
  say_fact("earlier ids", fmt::format("{}", fmt::join(history.purged_ids(), ", ")));
  if (order.awaits_credential()) say_fact("waits for", "a new credential of " + order.consumer.text);
  if (order.stuck_reason) {
    say_fact("reason", name_of(*order.stuck_reason));
    say_fact("why", protocol::advice(*order.stuck_reason).why);
    say_fact("what to do", protocol::advice(*order.stuck_reason).what_to_do);
  }
  if (history.events.empty()) {
    return say_fact("timeline", "removed by retention; it ended at " + format_time(order.updated_at));
  }
  say("");
  say_timeline(history);
  const auto is_sealed = [](const Event& event) { return event.error_text.empty(); };
  if (!history.sealed_error_texts.empty() && std::ranges::all_of(history.events, is_sealed))
    say("\nWith the ledger's key, --unseal adds what the legacy said when it failed.");
}

void say_events_as_csv(const std::vector<History>& histories, Format format) {
  Records records(format);
  const auto with_order = [](const Order& order, std::span<const Field> fields) {
    std::vector<Field> row{{"reference", order.reference.text},
                           {"consumer", null_if_empty(order.consumer.text)}};
    row.insert(row.end(), fields.begin(), fields.end());
    row.push_back({"resource", order.resource.text});
    return row;
  };
  reports::describe(Event{}, [&](auto fields) { records.begin(with_order(Order{}, fields)); });
  for (const History& history : histories) {
    for (const Event& event : history.events) {
      reports::describe(event, [&](auto fields) { records.add(with_order(history.order, fields)); });
    }
  }
  records.end();
}

std::string story_of(const db::RecordedRequest& refusal) {
  return fmt::format("At {}, a request of {} was refused with {} {}: {}.", format_time(refusal.last_at),
                     printable(refusal.consumer.text), refusal.status, refusal.cause,
                     printable(refusal.detail));
}

int show(const db::Location& location, const Reference& reference,
         const std::optional<ResourceName>& resource, Format format, bool unseals) {
  if (unseals && format != Format::table) throw std::invalid_argument("--unseal goes with --format table");
  const auto connection = db::open_reader(location);
  sql::Connection& ledger = *connection;
  std::vector<History> histories = reports::show(ledger, reference, resource);
  const auto refusals =
      reports::refusals(ledger, {.fence = protocol::fence_of(reference), .resource = resource}).latest;
  if (histories.empty()) {
    if (!refusals.empty()) fmt::print(stderr, "{}\n", printable(reports::summary_of(refusals.front())));
    fmt::print(stderr, "The ledger has no order '{}'.\n", printable(reference.text));
    for (const auto& refusal : refusals) fmt::print(stderr, "{}\n", story_of(refusal));
    return kNo;
  }
  if (unseals) {
    const db::Keys keys = db::unlock_keys(ledger, location);
    for (History& history : histories) history.unseal(keys);
  }
  if (is_csv(format)) say_events_as_csv(histories, format);
  for (const History& history : histories) {
    if (format == Format::jsonl) say(reports::to_json(history));
    if (format != Format::table) continue;
    if (&history != histories.data()) say("");
    say_history(history);
  }
  if (format == Format::table && !refusals.empty()) {
    say("");
    for (const auto& refusal : refusals) say(story_of(refusal));
  }
  return 0;
}

void say_count(std::string_view label, std::int64_t count, std::int64_t of) {
  const double percent = 100.0 * static_cast<double>(count) / static_cast<double>(of);
  say(fmt::format("  {:<20}{:>10}{:>8.2f}%", label, count, percent));
}

void say_latency(std::string_view call, const reports::Latency& latency) {
  if (latency.steps.empty()) return;
  say(fmt::format("\n{}, late ones included", counted(latency.answers(), fmt::format("{} answer", call))));
  for (const auto& [step, answers] : latency.steps)
    say_count("within " + format_duration(step), answers, latency.answers());
}

void say_stats(const Stats& stats) {
  say(counted(stats.orders.total(), "order"));
  for (std::size_t n = 0; n < stats.orders.size(); ++n) {
    if (stats.orders.at(n) != 0) say_count(kNames<State>.at(n), stats.orders.at(n), stats.orders.total());
  }
  if (stats.replayed > 0) say(fmt::format("{} of these had been sent by another batch.", stats.replayed));
  if (stats.turned_away > 0)
    say("\n" + counted(stats.turned_away, "request") + " turned away, with nothing sent");
  for (const reports::OutageReport& report : stats.outages) {
    const db::Outage& outage = report.outage;
    const std::string resource = outage.resource == kDefaultResource ? "" : outage.resource.text + ": ";
    say(fmt::format("\n{}{}\n  {} failed; the latest: {}", resource, reports::summary_of(report),
                    counted(outage.failed_calls, "call"), printable(outage.cause)));
  }
  if (stats.posts == 0) return;
  say("\n" + counted(stats.posts, "POST"));
  say_count("past the deadline", stats.overdue, stats.posts);
  say_count("recovered", stats.recovered, stats.posts);
  say_count("removed", stats.purged, stats.posts);
  if (stats.unanswered_posts() > 0)
    say(fmt::format("{} of these got no answer from the legacy itself.", stats.unanswered_posts()));
  say_latency("POST", stats.post_latency);
  say_latency("DELETE", stats.delete_latency);
  if (const auto settle = stats.suggested_settle()) {
    say(fmt::format("\nThese answers suggest --settle {} or more.", format_duration(*settle)));
  }
  if (stats.unanswered > 0) {
    say(fmt::format(
        "{} got no answer from the legacy itself and may have taken longer: do not lower --settle "
        "on these figures alone.",
        counted(stats.unanswered, "call")));
  }
}

void say_stats_as_csv(const Stats& stats, Format format) {
  Records records(format);
  const auto add = [&](std::string_view measure, Field::Value value) {
    records.add(std::to_array<Field>({{"measure", measure}, {"value", value}}));
  };
  records.begin(std::to_array<Field>({{"measure"}, {"value"}}));
  add("orders", stats.orders.total());
  for (std::size_t n = 0; n < stats.orders.size(); ++n) add(kNames<State>.at(n), stats.orders.at(n));
  add("posts", stats.posts);
  add("overdue", stats.overdue);
  add("timeout_rate", stats.timeout_rate());
  add("unanswered", stats.unanswered);
  add("recovered", stats.recovered);
  add("purged", stats.purged);
  add("replayed", stats.replayed);
  add("turned_away", stats.turned_away);
  add("unanswered_posts", stats.unanswered_posts());
  add("outages", std::ssize(stats.outages));
  for (const auto& [step, answers] : stats.post_latency.steps)
    add(fmt::format("post_within_{}_ms", step.count()), answers);
  for (const auto& [step, answers] : stats.delete_latency.steps)
    add(fmt::format("delete_within_{}_ms", step.count()), answers);
  if (const auto settle = stats.suggested_settle()) add("suggested_settle_ms", settle->count());
  records.end();
}

}  // namespace

void add_list(Command& ledger) {
  Command command = ledger.add("list", "List orders, newest first");
  command.runs([location = add_ledger_option(command), format = add_format_option(command),
                limit = add_limit_option(command), filter = add_filter_options(command)] {
    return list(*db::open_reader(location()), filter(), format(), limit(format()));
  });
}

void add_show(Command& ledger) {
  Command command = ledger.add("show", "Tell all that happened under one reference");
  command.runs([reference = add_option(command, {"REFERENCE", "", "In any letter case"}),
                resource = add_resource_option(command, "Only in this resource"),
                unseal = add_flag(
                    command, {"--unseal", "", "Add the legacy's error texts. This needs the ledger's key"}),
                location = add_ledger_option(command), format = add_format_option(command)] {
    return show(location(), {*reference()}, resource(), format(), unseal());
  });
}

void add_stats(Command& ledger) {
  Command command = ledger.add("stats", "Count outcomes and time-outs, and suggest a --settle");
  command.runs([location = add_ledger_option(command), format = add_format_option(command),
                filter = add_filter_options(command)] {
    const Stats stats = reports::stats(*db::open_reader(location()), filter());
    switch (format()) {
      case Format::table: say_stats(stats); break;
      case Format::jsonl: say(reports::to_json(stats)); break;
      case Format::csv:
      case Format::spreadsheet: say_stats_as_csv(stats, format()); break;
    }
    return 0;
  });
}

}  // namespace order_proxy::ledger_commands
