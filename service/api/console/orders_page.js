// The orders that meet a filter, a page at a time.

import * as api from "./api.js";
import { h, onSubmit, update } from "./dom.js";
import { words } from "./format.js";
import { link } from "./links.js";
import { orderTable } from "./order_table.js";
import { OUTCOMES } from "./states.js";

const STATES = ["unsettled", ...OUTCOMES.flatMap((outcome) => outcome.states)];
/** @type {Record<string, [label: string, hint?: string]>} */
const FIELDS = {
  consumer: ["Consumer"],
  batch: ["Batch"],
  since: ["Since", "12h, or 2025-03-31"],
  until: ["Until", "2025-03-31T06:00"],
};

/**
 * A criterion that came with a link gets a field too, so that none is hidden.
 * @param {Record<string, string>} filter
 */
function filterForm({ state = "", ...others }) {
  const options = [...new Set(["", ...STATES, state])].map((name) =>
    h("option", { value: name, selected: name === state }, words(name).replaceAll(",", ", ") || "any"),
  );
  const inputs = Object.keys({ ...FIELDS, ...others }).map((name) => {
    const [label, placeholder = null] = Object.hasOwn(FIELDS, name) ? FIELDS[name] : [name];
    return h(
      "label",
      {},
      label,
      h("input", { name, placeholder, value: others[name] ?? "", spellcheck: "false" }),
    );
  });
  const form = h(
    "form",
    { class: "filter", "aria-label": "Filter" },
    h("label", {}, "State", h("select", { name: "state" }, options)),
    inputs,
    h("button", {}, "Filter"),
  );
  return onSubmit(form, (fields) => {
    const given = Object.entries(fields)
      .map(([name, value]) => [name, value.trim()])
      .filter(([, value]) => value);
    location.hash = link("orders", Object.fromEntries(given));
  });
}

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function ordersPage(query) {
  const { before, ...filter } = query;
  const results = h("section", { class: "card", "aria-label": "Orders" });

  async function refresh() {
    const page = await api.orders(query);
    update(
      results,
      page.orders.length > 0
        ? orderTable(page.orders)
        : h("p", { class: "empty" }, "No order meets this filter."),
      h(
        "nav",
        { class: "paging", "aria-label": "Paging" },
        before ? h("a", { href: link("orders", filter) }, "← Newest") : null,
        page.next &&
          h("a", { rel: "next", href: link("orders", { ...filter, before: page.next }) }, "Older →"),
      ),
    );
  }
  const element = h("div", { class: "page" }, h("h1", {}, "Orders"), filterForm(filter), results);
  return { title: "Orders", element, refresh };
}
