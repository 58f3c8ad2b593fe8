// One box finds an order by whatever a person has in hand.

import * as api from "./api.js";
import { batchTable } from "./batch_pages.js";
import { empty, find, h, heading, onSubmit, update } from "./dom.js";
import { link } from "./links.js";
import { orderAddress, orderTable } from "./order_table.js";

const WHOLE_VALUES = {
  reference: "By reference",
  "legacy-id": "By legacy id",
  key: "By Idempotency-Key",
  consumer: "By consumer",
};
/** Tried one after the other, and only until something is found. */
const PARTS = { prefix: "References that start with it", part: "References that hold it" };

const box = find("#search input", HTMLInputElement);

export function watchSearchBox() {
  onSubmit(find("#search", HTMLFormElement), ({ text }) => {
    if (text.trim()) location.hash = link("search", { text: text.trim() });
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || document.activeElement?.matches("input, textarea, select")) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
}

/** @param {[criterion: string, title: string]} kind @param {string} text */
async function search([criterion, title], text) {
  // Not every text can be a key, say. Then no order has it.
  const orders = await api.orders({ [criterion]: text, limit: "10" }).then(
    (page) => page.orders,
    (error) => (error instanceof api.BadRequest ? [] : Promise.reject(error)),
  );
  return orders.length > 0 ? [{ criterion, title, orders }] : [];
}

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function searchPage({ text = "" }) {
  const results = h("div");
  const element = h("div", { class: "page" }, h("h1", {}, "Search for ", h("bdi", {}, text)), results);
  box.value = text;

  async function refresh() {
    const [{ batches }, ...found] = await Promise.all([
      api.batches({ batch: text }),
      ...Object.entries(WHOLE_VALUES).map((kind) => search(kind, text)),
    ]);
    const hits = found.flat();
    const addresses = new Set(hits.flatMap((hit) => hit.orders.map(orderAddress)));
    if (addresses.size === 1 && batches.length === 0 && element.isConnected)
      return location.replace([...addresses][0]);
    for (const kind of Object.entries(PARTS)) {
      if (hits.length + batches.length === 0) hits.push(...(await search(kind, text)));
    }

    const sections = hits.map(({ criterion, title, orders }) => [
      heading(title, h("a", { href: link("orders", { [criterion]: text }) }, "All matches")),
      orderTable(orders),
    ]);
    if (batches.length > 0) sections.unshift([heading("By batch"), batchTable(batches)]);
    if (sections.length === 0)
      sections.push([
        empty("No order has this in its reference, or as its legacy id, key, batch or consumer."),
      ]);
    update(results, ...sections.map((content) => h("section", { class: "card" }, content)));
  }
  return { title: "Search", element, refresh };
}
