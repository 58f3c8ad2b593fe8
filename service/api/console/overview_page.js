// What needs attention, then how things have been going.

import * as api from "./api.js";
import { attention } from "./attention.js";
import { card, empty, figures, h, heading, page, update } from "./dom.js";
import { count, counted, duration, percent } from "./format.js";
import { latencyChart } from "./latency_chart.js";
import { choiceBar, choiceLink, link } from "./links.js";
import { orderTable } from "./order_table.js";
import { outcomesChart } from "./outcomes_chart.js";
import { pauseForm } from "./pause_form.js";
import { inResource, narrowed, resourceTag } from "./resources.js";

const MINUTE = 60_000;
/** @type {Record<string, {minutes: number, title: string}>} */
const RANGES = {
  "1h": { minutes: 60, title: "The last hour" },
  "24h": { minutes: 24 * 60, title: "The last 24 hours" },
  "7d": { minutes: 7 * 24 * 60, title: "The last 7 days" },
  "30d": { minutes: 30 * 24 * 60, title: "The last 30 days" },
};

/**
 * On a whole minute, for which the ledger has the sums ready.
 * @param {string} range
 * @param {Status} status
 */
const startOf = (range, { now }) =>
  new Date((Math.ceil(Date.parse(now) / MINUTE) - RANGES[range].minutes) * MINUTE).toISOString();

/**
 * A day, unless a new ledger would leave nearly all of it blank.
 * @param {Status} status
 */
async function fittingRange(status) {
  const earlier = await api.orders({ until: startOf("1h", status), limit: "1" });
  return earlier.orders.length > 0 ? "24h" : "1h";
}

/** @param {Stats} stats @param {Status} status */
const totals = ({ orders, states, turned_away, posts, overdue, purged, recovered }, { deadline_ms }) =>
  figures([
    ["Orders", count(orders), `in ${counted(posts, "POST")}`],
    ["Confirmed", percent(states.confirmed, orders), counted(states.confirmed, "order")],
    ["Turned away", count(turned_away), "requests, not sent"],
    [
      "Past the deadline",
      percent(overdue, posts),
      `${counted(overdue, "POST")} over ${duration(deadline_ms)}`,
    ],
    ["Removed", count(purged), `by DELETE; ${count(recovered)} recovered`],
  ]);

/**
 * One that still lasts has a notice too, but only here are its orders counted.
 * @param {Stats} stats
 */
const outageHistory = ({ outages }) =>
  outages.length > 0 &&
  h(
    "section",
    { id: "outages", class: "card notice late" },
    h("h2", {}, "Outages"),
    outages.map((outage) =>
      h("p", {}, resourceTag(outage), outage.summary, h("bdi", { class: "quiet detail" }, outage.cause)),
    ),
  );

/** @param {string} range @param {Stats} stats @param {Status} status */
function trends(range, stats, status) {
  const choices = Object.keys(RANGES).map((name) =>
    choiceLink(link("", inResource({ range: name })), name === range, name),
  );
  return [
    heading(RANGES[range].title, choiceBar("Time range", choices)),
    totals(stats, status),
    outageHistory(stats),
    h("div", { class: "pair" }, outcomesChart(stats, range), latencyChart(stats, status)),
  ];
}

/** @param {Page} page */
const latest = ({ orders }) =>
  card(
    heading("Latest orders", h("a", { href: link("orders", inResource()) }, "All orders")),
    orders.length > 0 ? orderTable(orders) : empty("No order has come yet."),
  );

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function overviewPage(query) {
  const regions = {
    attention: h("div"),
    pause: h("div", { id: "pause" }),
    trends: h("div"),
    latest: h("div"),
  };
  let range = Object.hasOwn(RANGES, query.range) ? query.range : null;
  /** @type {boolean | null} */
  let wasPaused = null;
  let trendsDueAt = 0;

  /**
   * The form is rebuilt only when the pause changes, so a refresh loses nothing that was typed.
   * @param {Status} status
   */
  function showPause({ ledger, read_only }) {
    const isPaused = ledger.pause !== null;
    if (!read_only && isPaused !== wasPaused) regions.pause.replaceChildren(pauseForm(isPaused, refresh));
    wasPaused = isPaused;
  }
  /**
   * Counting the orders of long outages is slow. So the next count waits ten times as long as this one took,
   * up to a minute.
   * @param {Status} status
   */
  async function showTrends(status) {
    const started = performance.now();
    if (started < trendsDueAt) return;
    range ??= await fittingRange(status);
    const stats = await api.stats(inResource({ since: startOf(range, status) }));
    update(regions.trends, ...trends(range, stats, status));
    trendsDueAt = started + Math.min(10 * (performance.now() - started), MINUTE);
  }
  async function refresh() {
    const status = narrowed(await api.status());
    showPause(status);
    await Promise.all([
      attention(status).then((section) => update(regions.attention, section)),
      showTrends(status),
      api.orders(inResource({ limit: "8" })).then((newest) => update(regions.latest, latest(newest))),
    ]);
  }
  return { title: "Overview", element: page(Object.values(regions)), refresh };
}
