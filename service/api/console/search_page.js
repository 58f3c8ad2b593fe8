// One box finds an order by whatever a person has in hand.

import * as api from "./api.js";
import { batchTable } from "./batch_pages.js";
import { card, empty, find, h, heading, onSubmit, page, quiet, update } from "./dom.js";
import { count } from "./format.js";
import { link } from "./links.js";
import { batchAddress, consumerLink, orderAddress, orderTable, refusalTable } from "./order_table.js";
import { inResource } from "./resources.js";

/**
 * The matches of one kind.
 * @typedef {object} Matches
 * @property {string} title
 * @property {number} total
 * @property {HTMLElement} content The first few.
 * @property {string[]} addresses Where those lead.
 * @property {string} [all] The address of the whole list.
 */

const SHOWN = 10;
const CRITERIA = {
  reference: "By reference",
  "legacy-id": "By legacy id",
  key: "By Idempotency-Key",
  part: "References that hold it",
};

const box = find("#search input", HTMLInputElement);

export function watchSearchBox() {
  onSubmit(find("#search", HTMLFormElement), ({ text }) => {
    if (text.trim()) location.hash = link("search", inResource({ text: text.trim() }));
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || document.activeElement?.matches("input")) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
}

/** @param {string} title @param {Record<string, string>} filter @returns {Promise<Matches>} */
async function findOrders(title, filter) {
  const [{ orders }, { orders: total }] = await Promise.all([
    api.orders({ ...filter, limit: String(SHOWN) }),
    api.counts(filter),
  ]);
  const addresses = orders.map(orderAddress);
  return { title, total, content: orderTable(orders), addresses, all: link("orders", filter) };
}

/** @param {string} part @returns {Promise<Matches>} */
async function findRefusals(part) {
  const { refusals, total } = await api.refusals(inResource({ part }));
  const addresses = refusals.map(orderAddress);
  return { title: "Refused requests", total, content: refusalTable(refusals), addresses };
}

/** @param {string} part @returns {Promise<Matches>} */
async function findBatches(part) {
  const filter = inResource({ part });
  const { batches, total } = await api.batches({ ...filter, limit: String(SHOWN) });
  const addresses = batches.map(batchAddress);
  return { title: "Batches", total, content: batchTable(batches), addresses, all: link("batches", filter) };
}

/** @param {string} part @returns {Promise<Matches>} */
async function findConsumers(part) {
  const { consumers, total } = await api.consumers(part);
  const links = consumers.map(consumerLink);
  const addresses = links.map(({ hash }) => hash);
  return { title: "Consumers", total, content: h("p", { class: "examples" }, links), addresses };
}

/** @param {Matches} matches */
const section = ({ title, total, content, addresses, all }) =>
  card(
    heading(
      `${title} (${count(total)})`,
      total > addresses.length &&
        (all
          ? h("a", { href: all }, `See all ${count(total)}`)
          : quiet(`The first ${addresses.length}. Type more to narrow them down.`)),
    ),
    content,
  );

/**
 * A search reads every reference, so it is not repeated while its page is open.
 * @param {Record<string, string>} query
 * @returns {import("./main.js").View}
 */
export function searchPage({ text = "" }) {
  const results = h("div");
  const element = page(h("h1", {}, "Search for ", h("bdi", {}, text)), results);
  box.value = text;

  async function refresh() {
    const searches = [
      ...Object.entries(CRITERIA).map(([name, title]) => findOrders(title, inResource({ [name]: text }))),
      findBatches(text),
      findConsumers(text),
      findRefusals(text),
    ];
    // Not every text can be a key, say. Then no order has it.
    const orNone = (/** @type {unknown} */ error) =>
      error instanceof api.BadRequest ? [] : Promise.reject(error);
    const kinds = await Promise.all(searches.map((search) => search.catch(orNone)));
    const found = kinds.flat().filter(({ total }) => total > 0);

    const addresses = new Set(found.flatMap((matches) => matches.addresses));
    if (addresses.size === 1 && element.isConnected) return location.replace([...addresses][0]);
    if (found.length > 0) return update(results, ...found.map(section));
    const none = empty("No order has this in its reference, batch or consumer, or as its legacy id or key.");
    update(results, card(none));
  }
  return { title: "Search", element, refresh, once: true };
}
