import { h } from "./dom.js";
import { dateAndTime, words } from "./format.js";
import { link } from "./links.js";
import { badge } from "./states.js";

/**
 * A reference may hold characters that turn the direction of text, which `bdi` contains.
 * @param {{reference: string}} order
 */
export const orderLink = (order) =>
  h(
    "a",
    { class: "reference", href: link("order", { reference: order.reference }) },
    h("bdi", {}, order.reference),
  );

/** @param {"consumer" | "batch"} criterion @param {string | null} value */
export const filterLink = (criterion, value) =>
  value && h("a", { class: "quiet", href: link("orders", { [criterion]: value }) }, h("bdi", {}, value));

/** @type {[heading: string, kind: string, cell: (order: Order) => import("./dom.js").Child][]} */
const COLUMNS = [
  ["Reference", "", orderLink],
  ["State", "", (order) => h("span", {}, badge(order.state), order.trouble && ` ${words(order.trouble)}`)],
  ["Legacy id", "wide", (order) => order.legacy_id],
  ["Attempts", "wide number", (order) => String(order.attempts)],
  ["Consumer", "wide clipped", (order) => (order.consumer ? h("bdi", {}, order.consumer) : "imported")],
  ["Batch", "wide clipped", (order) => h("bdi", {}, order.batch)],
  ["First seen (UTC)", "time", (order) => dateAndTime(order.created_at)],
];

/** @param {Order[]} orders */
export function orderTable(orders) {
  const row = (/** @type {Order} */ order) =>
    h(
      "tr",
      {},
      COLUMNS.map(([, kind, cell]) => h("td", { class: kind }, cell(order))),
    );
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        COLUMNS.map(([heading, kind]) => h("th", { class: kind }, heading)),
      ),
    ),
    h("tbody", {}, orders.map(row)),
  );
}
