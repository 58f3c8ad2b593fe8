// One box finds an order by whatever a person has in hand.

import * as api from "./api.js";
import { find, h, onSubmit, update } from "./dom.js";
import { link } from "./links.js";
import { orderTable } from "./order_table.js";

const CRITERIA = [
  ["reference", "By reference"],
  ["legacy-id", "By legacy id"],
  ["key", "By Idempotency-Key"],
  ["batch", "By batch"],
  ["consumer", "By consumer"],
];

export function watchSearchBox() {
  const input = find("#search input", HTMLInputElement);
  onSubmit(find("#search", HTMLFormElement), ({ text }) => {
    if (text.trim()) location.hash = link("search", { text: text.trim() });
    input.value = "";
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || document.activeElement?.matches("input, textarea, select")) return;
    event.preventDefault();
    input.focus();
  });
}

/**
 * Not every text can be a key.
 * @param {string} criterion
 * @param {string} text
 */
const fits = (criterion, text) => criterion !== "key" || /^[ !#-~]{1,255}$/.test(text);

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function searchPage({ text = "" }) {
  const results = h("div");
  const element = h("div", { class: "page" }, h("h1", {}, "Search for ", h("bdi", {}, text)), results);

  async function refresh() {
    const searches = CRITERIA.filter(([criterion]) => fits(criterion, text)).map(
      async ([criterion, title]) => ({
        criterion,
        title,
        ...(await api.orders({ [criterion]: text, limit: "10" })),
      }),
    );
    const hits = (await Promise.all(searches)).filter((hit) => hit.orders.length > 0);
    const references = new Set(hits.flatMap((hit) => hit.orders.map((order) => order.reference)));
    if (references.size === 1 && element.isConnected) {
      return location.replace(link("order", { reference: [...references][0] }));
    }
    const sections = hits.map((hit) =>
      h(
        "section",
        { class: "card" },
        h(
          "div",
          { class: "heading" },
          h("h2", {}, hit.title),
          h("a", { href: link("orders", { [hit.criterion]: text }) }, "All matches"),
        ),
        orderTable(hit.orders),
      ),
    );
    update(
      results,
      ...sections,
      hits.length === 0 &&
        h(
          "p",
          { class: "card empty" },
          "No order has this reference, legacy id, key, batch or consumer. Only a whole value matches.",
        ),
    );
  }
  return { title: "Search", element, refresh };
}
