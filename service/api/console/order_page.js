// Everything about one reference: each consumer's order under it, and what happened to that.

import * as api from "./api.js";
import { h, update } from "./dom.js";
import { eventTable } from "./event_table.js";
import { dateAndTime } from "./format.js";
import { filterLink } from "./order_table.js";
import { resolveForm } from "./resolve_form.js";
import { badge } from "./states.js";
import { timeline } from "./timeline.js";
import { webhookTable } from "./webhook_table.js";

/** @param {Timeline} order */
function summary(order) {
  const facts = Object.entries({
    Consumer: filterLink("consumer", order.consumer) ?? "none: imported",
    "Legacy id": order.legacy_id,
    "Purged ids": order.purged_ids.join(", "),
    Batch: filterLink("batch", order.batch),
    Attempts: String(order.attempts),
    "First seen": `${dateAndTime(order.created_at)} UTC`,
  });
  return [
    h("h1", { class: "title" }, h("bdi", { class: "reference" }, order.reference), badge(order.state)),
    h(
      "dl",
      { class: "facts" },
      facts.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
  ];
}

/** @param {Timeline} order */
function drawing(order) {
  return h(
    "section",
    { class: "card" },
    h("h2", {}, "Timeline"),
    order.events.length > 0
      ? timeline(order)
      : h("p", { class: "empty" }, "Retention has removed this order’s history."),
  );
}

/**
 * Its form is rebuilt only when the trouble changes, so a refresh loses nothing that was typed.
 * @param {() => Promise<void>} refresh
 */
function orderArticle(refresh) {
  const regions = {
    summary: h("div"),
    drawing: h("div"),
    resolve: h("div"),
    webhooks: h("div"),
    events: h("div"),
  };
  const element = h("article", { tabindex: -1 }, Object.values(regions));
  /** @type {string | null} */
  let trouble = null;

  async function onResolved() {
    trouble = "";
    await refresh();
    element.focus({ preventScroll: true });
  }
  /** @param {Timeline} order */
  function show(order) {
    update(regions.summary, ...summary(order));
    update(regions.drawing, drawing(order));
    if (order.trouble !== trouble)
      regions.resolve.replaceChildren(...(order.trouble ? [resolveForm(order, onResolved)] : []));
    trouble = order.trouble;
    update(
      regions.webhooks,
      order.webhooks.length > 0 &&
        h("section", { class: "card" }, h("h2", {}, "Webhooks"), webhookTable(order, refresh)),
    );
    update(
      regions.events,
      order.events.length > 0 &&
        h("section", { class: "card" }, h("h2", {}, "Events"), eventTable(order.events)),
    );
  }
  return { element, show };
}

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function orderPage({ reference = "" }) {
  const unknown = h("div");
  const element = h("div", { class: "page" }, unknown);
  /** @type {Map<string, ReturnType<typeof orderArticle>>} */
  const articles = new Map();

  async function refresh() {
    const { orders } = await api.timelines(reference);
    update(
      unknown,
      orders.length === 0 &&
        h(
          "p",
          { class: "card empty" },
          "The ledger has no order with the reference ",
          h("bdi", {}, reference),
          ".",
        ),
    );
    for (const [id, article] of articles) article.element.hidden = !orders.some((order) => order.id === id);
    for (const order of orders) {
      const article = articles.get(order.id) ?? orderArticle(refresh);
      if (!articles.has(order.id)) unknown.after(article.element);
      articles.set(order.id, article);
      article.show(order);
    }
  }
  return { title: reference, element, refresh };
}
