// Batches as their senders saw them end: all of them, and one with its failures.

import * as api from "./api.js";
import { actionButton, card, empty, figures, h, heading, page, table, update, withCode } from "./dom.js";
import { count, counted, dateAndTime, duration, percent } from "./format.js";
import { link, pagingBySkip } from "./links.js";
import { batchLink, consumerLink, taggedOrderLink } from "./order_table.js";
import { inResource, resourceTag } from "./resources.js";
import { badge } from "./states.js";

/** @param {number} number @param {string} tone */
const marked = (number, tone) => (number > 0 ? h("span", { class: `badge ${tone}` }, count(number)) : "0");

/** @param {Batch[]} batches */
export const batchTable = (batches) =>
  table(
    [
      ["Batch", "", (batch) => [resourceTag(batch), batchLink(batch)]],
      ["Consumer", "wide name", ({ consumer }) => h("bdi", {}, consumer)],
      ["Started (UTC)", "wide time", ({ started_at }) => dateAndTime(started_at)],
      ["Took", "wide number", ({ duration_ms }) => duration(duration_ms)],
      ["Orders", "number", ({ orders }) => count(orders)],
      ["Confirmed", "wide number", ({ confirmed }) => count(confirmed)],
      ["Replayed", "wide number", ({ replayed }) => count(replayed)],
      ["Under way", "number", ({ under_way }) => marked(under_way, "late")],
      ["Failed", "number", ({ failed }) => marked(failed, "bad")],
    ],
    batches,
  );

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function batchesPage(query) {
  const results = h("section", { class: "card", "aria-label": "Batches" });
  async function refresh() {
    const { batches, next } = await api.batches(query);
    update(
      results,
      batches.length > 0 ? batchTable(batches) : empty("No order has come with a Batch-Id header."),
      pagingBySkip("batches", query, next),
    );
  }
  return { title: "Batches", element: page(h("h1", {}, "Batches"), results), refresh };
}

/** @param {Batch} batch */
const summary = ({ consumer, started_at, duration_ms, orders, confirmed, failed, under_way, replayed }) => [
  h("p", { class: "quiet" }, "Of ", consumerLink(consumer), `, started at ${dateAndTime(started_at)} UTC`),
  figures([
    ["Orders", count(orders), `${count(replayed)} replayed`],
    ["Confirmed", percent(confirmed, orders), counted(confirmed, "order")],
    ["Failed", count(failed), "not placed, or stuck"],
    [
      "Took",
      duration(duration_ms),
      under_way > 0 ? `so far; ${count(under_way)} under way` : "to its last outcome",
    ],
  ]),
];

/** @type {import("./dom.js").Column<BatchFailure>[]} */
const FAILURE_COLUMNS = [
  ["Reference", "", taggedOrderLink],
  ["In this batch", "", ({ state }) => badge(state)],
  ["Status", "number", ({ status }) => status !== null && String(status)],
  ["Reason", "prose", ({ reason }) => h("bdi", {}, withCode(reason))],
  ["Since then", "", ({ state, state_now }) => state_now !== state && state_now && badge(state_now)],
];

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function batchPage(query) {
  const { batch = "", consumer = "" } = query;
  const filter = inResource({ batch, consumer });
  const results = h("div");
  const download = () => api.downloadFailures(filter);
  async function refresh() {
    const [{ batches }, { failures, next }] = await Promise.all([api.batches(filter), api.failures(query)]);
    if (batches.length === 0) return update(results, empty("The ledger has no such batch."));
    update(
      results,
      ...summary(batches[0]),
      card(
        heading(
          "Failures",
          h("a", { href: link("orders", filter) }, "All its orders, as they stand now"),
          failures.length > 0 && actionButton("Download as CSV", download),
        ),
        failures.length > 0 ? table(FAILURE_COLUMNS, failures) : empty("No order of this batch has failed."),
        pagingBySkip("batch", query, next),
      ),
    );
  }
  return { title: batch, element: page(h("h1", {}, h("bdi", {}, batch)), results), refresh };
}
