import { h, quiet, table, withCode } from "./dom.js";
import { count, dateAndTime, words } from "./format.js";
import { link } from "./links.js";
import { inResource, naming, resourceTag } from "./resources.js";
import { badge } from "./states.js";

/**
 * Several consumers may have an order under one reference, so the address names the consumer too.
 * @param {{resource: string, reference: string, consumer: string | null}} order
 */
export const orderAddress = ({ resource, reference, consumer }) =>
  link("order", { ...naming({ resource }), ...(consumer && { consumer }), reference });

/**
 * A reference may hold characters that turn the direction of text, which `bdi` contains.
 * @param {{resource: string, reference: string, consumer: string | null}} order
 */
export const orderLink = (order) =>
  h("a", { class: "reference", href: orderAddress(order) }, h("bdi", {}, order.reference));

/**
 * For a table. A request that was refused may have had no reference.
 * @param {{resource: string, reference: string, consumer: string | null}} order
 */
export const taggedOrderLink = (order) => [
  resourceTag(order),
  order.reference ? orderLink(order) : quiet("no reference"),
];

/** @param {string} consumer */
export const consumerLink = (consumer) =>
  h("a", { href: link("orders", inResource({ consumer })) }, h("bdi", {}, consumer));

/** @param {{resource: string, batch: string, consumer: string}} of */
export const batchAddress = ({ resource, batch, consumer }) =>
  link("batch", { ...naming({ resource }), batch, consumer });

/** @param {{resource: string, batch: string | null, consumer: string | null}} of */
export const batchLink = ({ resource, batch, consumer }) =>
  batch && consumer && h("a", { href: batchAddress({ resource, batch, consumer }) }, h("bdi", {}, batch));

/** @param {Order} order */
const hindrance = (order) =>
  order.awaits_credential ? " awaits a credential" : order.trouble && ` ${words(order.trouble)}`;

/** @type {import("./dom.js").Column<Order>[]} */
const COLUMNS = [
  ["Reference", "", taggedOrderLink],
  ["State", "", (order) => h("span", {}, badge(order.state), hindrance(order))],
  ["Legacy id", "wide", (order) => order.legacy_id],
  ["Attempts", "wide number", (order) => String(order.attempts)],
  ["Consumer", "wide name", (order) => (order.consumer ? h("bdi", {}, order.consumer) : "imported")],
  ["Batch", "wide name", batchLink],
  ["First seen (UTC)", "time", (order) => dateAndTime(order.created_at)],
];

/** @param {Order[]} orders */
export const orderTable = (orders) => table(COLUMNS, orders);

/** @type {import("./dom.js").Column<Refusal>[]} */
const REFUSAL_COLUMNS = [
  ["Reference", "", taggedOrderLink],
  [
    "Answer",
    "prose",
    ({ status, cause, detail }) => [
      `${status} ${cause}`,
      h("bdi", { class: "quiet detail" }, withCode(detail)),
    ],
  ],
  ["Times", "wide number", ({ times }) => count(times)],
  ["Consumer", "wide name", ({ consumer }) => h("bdi", {}, consumer)],
  ["Batch", "wide name", batchLink],
  ["Latest (UTC)", "time", ({ last_at }) => dateAndTime(last_at)],
];

/** @param {Refusal[]} refusals */
export const refusalTable = (refusals) => table(REFUSAL_COLUMNS, refusals);
