// What needs attention, then how things have been going.

import * as api from "./api.js";
import { attention } from "./attention.js";
import { h, update } from "./dom.js";
import { count, counted, duration, percent } from "./format.js";
import { latencyChart } from "./latency_chart.js";
import { link } from "./links.js";
import { orderTable } from "./order_table.js";
import { outcomesChart } from "./outcomes_chart.js";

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
 */
const startOf = (range) =>
  new Date((Math.ceil(Date.now() / MINUTE) - RANGES[range].minutes) * MINUTE).toISOString();

/** A day, unless a new ledger would leave nearly all of it blank. */
async function fittingRange() {
  const earlier = await api.orders({ until: startOf("1h"), limit: "1" });
  return earlier.orders.length > 0 ? "24h" : "1h";
}

/** @param {Stats} stats @param {Status} status */
function figures({ orders, states, posts, overdue, purged, recovered }, { deadline_ms }) {
  return h(
    "dl",
    { class: "figures" },
    [
      ["Orders", count(orders), `in ${counted(posts, "POST")}`],
      ["Confirmed", percent(states.confirmed, orders), counted(states.confirmed, "order")],
      [
        "Past the deadline",
        percent(overdue, posts),
        `${counted(overdue, "POST")} over ${duration(deadline_ms)}`,
      ],
      ["Purged", count(purged), `and ${count(recovered)} recovered`],
    ].map(([name, value, note]) =>
      h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, h("b", {}, value), note)),
    ),
  );
}

/** @param {string} range @param {Stats} stats @param {Status} status */
function trends(range, stats, status) {
  const choices = Object.keys(RANGES).map((name) =>
    h("a", { href: link("", { range: name }), "aria-current": String(name === range) }, name),
  );
  return [
    h(
      "div",
      { class: "heading" },
      h("h2", {}, RANGES[range].title),
      h("nav", { class: "choices", "aria-label": "Time range" }, choices),
    ),
    figures(stats, status),
    h("div", { class: "pair" }, outcomesChart(stats, range), latencyChart(stats, status)),
  ];
}

/** @param {Page} page */
function latest({ orders }) {
  return h(
    "section",
    { class: "card" },
    h(
      "div",
      { class: "heading" },
      h("h2", {}, "Latest orders"),
      h("a", { href: link("orders") }, "All orders"),
    ),
    orders.length > 0 ? orderTable(orders) : h("p", { class: "empty" }, "No order has come yet."),
  );
}

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function overviewPage(query) {
  const regions = { attention: h("div"), trends: h("div"), latest: h("div") };
  let range = Object.hasOwn(RANGES, query.range) ? query.range : null;

  /** @param {Status} status */
  async function showTrends(status) {
    range ??= await fittingRange();
    update(regions.trends, ...trends(range, await api.stats({ since: startOf(range) }), status));
  }
  async function refresh() {
    const status = await api.status();
    await Promise.all([
      attention(status).then((section) => update(regions.attention, section)),
      showTrends(status),
      api.orders({ limit: "8" }).then((page) => update(regions.latest, latest(page))),
    ]);
  }
  return { title: "Overview", element: h("div", { class: "page" }, Object.values(regions)), refresh };
}
