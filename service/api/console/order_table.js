import { h, table } from "./dom.js";
import { dateAndTime, words } from "./format.js";
import { link } from "./links.js";
import { badge } from "./states.js";

/**
 * Several consumers may have an order under one reference, so the address names the consumer too.
 * @param {{reference: string, consumer: string | null}} order
 */
export const orderAddress = ({ reference, consumer }) =>
  link("order", { ...(consumer && { consumer }), reference });

/**
 * A reference may hold characters that turn the direction of text, which `bdi` contains.
 * @param {{reference: string, consumer: string | null}} order
 */
export const orderLink = (order) =>
  h("a", { class: "reference", href: orderAddress(order) }, h("bdi", {}, order.reference));

/** @param {string} consumer */
export const consumerLink = (consumer) =>
  h("a", { href: link("orders", { consumer }) }, h("bdi", {}, consumer));

/** @param {{batch: string | null, consumer: string | null}} of */
export const batchLink = ({ batch, consumer }) =>
  batch && consumer && h("a", { href: link("batch", { batch, consumer }) }, h("bdi", {}, batch));

/** @param {Order} order */
const hindrance = (order) =>
  order.awaits_credential ? " awaits a credential" : order.trouble && ` ${words(order.trouble)}`;

/** @type {import("./dom.js").Column<Order>[]} */
const COLUMNS = [
  ["Reference", "", orderLink],
  ["State", "", (order) => h("span", {}, badge(order.state), hindrance(order))],
  ["Legacy id", "wide", (order) => order.legacy_id],
  ["Attempts", "wide number", (order) => String(order.attempts)],
  ["Consumer", "wide name", (order) => (order.consumer ? h("bdi", {}, order.consumer) : "imported")],
  ["Batch", "wide name", batchLink],
  ["First seen (UTC)", "time", (order) => dateAndTime(order.created_at)],
];

/** @param {Order[]} orders */
export const orderTable = (orders) => table(COLUMNS, orders);
