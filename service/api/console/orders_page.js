// The orders that meet a filter, a page at a time.

import * as api from "./api.js";
import { actionButton, card, empty, h, onSubmit, page, update } from "./dom.js";
import { count, counted, words } from "./format.js";
import { link, paging, read } from "./links.js";
import { orderTable } from "./order_table.js";
import { resolveMany } from "./resolve_many.js";
import { STATES, toneOf } from "./states.js";

/** @typedef {Record<string, string>} Filter */

/** @type {Record<string, [label: string, hint?: string]>} */
const FIELDS = {
  prefix: ["Reference starts with"],
  consumer: ["Consumer"],
  batch: ["Batch"],
  since: ["First seen from (UTC)", "12h, or 2025-03-31"],
  until: ["Up to, not including (UTC)", "2025-03-31 06:00"],
};

const AGE = /^[\d.]+[a-z]+$/;

/** @param {Filter} filter */
const linkTo = (filter) =>
  link("orders", Object.fromEntries(Object.entries(filter).filter(([, value]) => value)));

/** @param {HTMLFormElement} form @returns {Filter} */
const typedIn = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]));

/**
 * A criterion that came with a link gets a field too, so that none is hidden.
 * @param {Filter} filter
 */
function filterForm({ state = "", resource = "", ...others }) {
  const inputs = Object.keys({ ...FIELDS, ...others }).map((name) => {
    const [label, placeholder = null] = Object.hasOwn(FIELDS, name) ? FIELDS[name] : [name];
    const input = h("input", { name, placeholder, value: others[name] ?? "", spellcheck: "false" });
    return h("label", {}, label, input);
  });
  const form = h("form", { class: "filter", "aria-label": "Filter" }, inputs, h("button", {}, "Filter"));
  return onSubmit(form, () => {
    location.hash = linkTo({ resource, state, ...typedIn(form) });
  });
}

/**
 * Each state with its count, as a link that adds it to the filter or takes it out. A group of states that
 * came with a link, such as `unsettled`, has no count.
 * @param {Filter} filter
 * @param {Record<State, number>} states
 */
function stateChoices(filter, states) {
  const chosen = filter.state?.split(",") ?? [];
  const names = new Set([...STATES.filter((state) => states[state] > 0), ...chosen]);
  const choices = [...names].map((name) => {
    const state = STATES.find((known) => known === name);
    const isChosen = chosen.includes(name);
    const toggled = isChosen ? chosen.filter((other) => other !== name) : [...chosen, name];
    return h(
      "a",
      {
        class: `badge ${state ? toneOf(state) : "plain"}`,
        href: linkTo({ ...filter, state: toggled.join() }),
        "aria-current": String(isChosen),
      },
      state ? `${words(name)} ${count(states[state])}` : name,
    );
  });
  return h("nav", { class: "states", "aria-label": "Filter by state" }, choices);
}

/** @param {Filter} query @returns {import("./main.js").View} */
export function ordersPage(query) {
  const { before, ...filter } = query;
  const { state, ...anyState } = filter;
  const regions = { totals: h("div"), resolve: h("div"), orders: card() };
  const form = filterForm(filter);
  // A state's link has the filter of the address, which lacks whatever has been typed since.
  regions.totals.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLAnchorElement)) return;
    target.href = linkTo({ ...read(target.hash).query, ...typedIn(form) });
  });
  const downloadButton = actionButton("Download as CSV", () => api.downloadOrders(filter));

  async function showOrders() {
    const { orders, previous, next } = await api.orders(query);
    update(
      regions.orders,
      orders.length > 0 ? orderTable(orders) : empty("No order meets this filter."),
      paging(
        "orders",
        previous ? { ...filter, before: previous } : null,
        next ? { ...filter, before: next } : null,
      ),
    );
  }
  async function showTotals() {
    const [all, status] = await Promise.all([api.counts(anyState), api.status()]);
    // An age such as 12h is replaced by its time, so that the address shows the same orders tomorrow.
    const times = Object.entries({ since: all.since, until: all.until }).filter(([name]) =>
      AGE.test(filter[name]),
    );
    if (times.length > 0 && element.isConnected)
      return location.replace(linkTo({ ...query, .../** @type {Filter} */ (Object.fromEntries(times)) }));
    const chosen = state ? await api.counts(filter) : all;
    update(regions.totals, h("h2", {}, counted(chosen.orders, "order")), stateChoices(filter, all.states));
    // Once the form is open, it keeps the count that the operator has seen.
    if (regions.resolve.querySelector("[open], summary:focus")) return;
    const isOffered = chosen.states.stuck > 0 && !status.read_only;
    regions.resolve.replaceChildren(isOffered ? resolveMany(filter, chosen, refresh) : "");
  }
  /** @returns {Promise<unknown>} */
  const refresh = () => Promise.all([showOrders(), showTotals()]);

  const element = page(
    h("h1", {}, "Orders"),
    form,
    h("div", { class: "heading totals" }, regions.totals, downloadButton),
    regions.resolve,
    regions.orders,
  );
  return { title: "Orders", element, refresh };
}
