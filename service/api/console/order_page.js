// Everything about one reference: each consumer's order under it, and what happened to that.

import * as api from "./api.js";
import { card, empty, h, page, update, withCode } from "./dom.js";
import { eventTable } from "./event_table.js";
import { dateAndTime } from "./format.js";
import { batchLink, consumerLink, refusalTable } from "./order_table.js";
import { resolveRegion } from "./resolve_one.js";
import { inResource, resourceTag } from "./resources.js";
import { badge } from "./states.js";
import { timeline } from "./timeline.js";
import { webhookTable } from "./webhook_table.js";

/** @param {Timeline} order */
function summary(order) {
  const facts = Object.entries({
    Consumer: order.consumer ? consumerLink(order.consumer) : "none: imported",
    "Legacy id": order.legacy_id,
    "Earlier ids": order.purged_ids.join(", "),
    Batch: batchLink(order),
    Attempts: String(order.attempts),
    "First seen": `${dateAndTime(order.created_at)} UTC`,
  });
  return [
    h(
      "h1",
      { class: "title" },
      h("bdi", { class: "reference" }, order.reference),
      resourceTag(order),
      badge(order.state),
    ),
    h("p", { class: "summary" }, withCode(order.summary)),
    h(
      "dl",
      { class: "facts" },
      facts.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
  ];
}

/** @param {Timeline} order */
const drawing = (order) =>
  card(
    h("h2", {}, "Timeline"),
    order.events.length > 0 ? timeline(order) : empty("Retention has removed this order’s history."),
  );

/** @param {Timeline} order */
const eventsCard = ({ events, has_error_texts }) =>
  card(
    h("h2", {}, "Events"),
    eventTable(events),
    has_error_texts &&
      h(
        "p",
        { class: "quiet caution" },
        withCode(
          "The legacy’s error texts are sealed. With the ledger’s key, `ledger show --unseal` prints them.",
        ),
      ),
  );

/** @param {string} reference @param {Refusal | undefined} latest */
const noOrder = (reference, latest) =>
  latest
    ? [
        h("h1", { class: "title" }, h("bdi", { class: "reference" }, reference)),
        h("p", { class: "summary" }, latest.summary),
      ]
    : [
        h(
          "p",
          { class: "card empty" },
          "The ledger has no order with the reference ",
          h("bdi", {}, reference),
          ".",
        ),
      ];

/** @param {() => Promise<void>} refresh */
function orderArticle(refresh) {
  const resolve = resolveRegion(refresh);
  const regions = {
    summary: h("div"),
    drawing: h("div"),
    resolve: resolve.element,
    webhooks: h("div"),
    events: h("div"),
  };
  const element = h("article", { tabindex: -1 }, Object.values(regions));

  /** @param {Timeline} order @param {Status} status */
  function show(order, status) {
    update(regions.summary, ...summary(order));
    update(regions.drawing, drawing(order));
    resolve.show(order, status.read_only);
    update(
      regions.webhooks,
      order.webhooks.length > 0 && card(h("h2", {}, "Webhooks"), webhookTable(order, status, refresh)),
    );
    update(regions.events, order.events.length > 0 && eventsCard(order));
  }
  return { element, show };
}

/**
 * The order that the address names comes first, and then the others under its fence, newest first.
 * @param {Record<string, string>} query
 * @returns {import("./main.js").View}
 */
export function orderPage({ reference = "", consumer }) {
  const unknown = h("div");
  const refused = h("div");
  const element = page(unknown, refused);
  /** @type {Map<string, ReturnType<typeof orderArticle>>} */
  const articles = new Map();

  async function refresh() {
    const query = inResource({ reference });
    const [{ orders }, { refusals }, status] = await Promise.all([
      api.timelines(query),
      api.refusals(query),
      api.status(),
    ]);
    /** @param {Order} order */
    const fit = (order) => 2 * Number(order.consumer === consumer) + Number(order.reference === reference);
    orders.sort((one, other) => fit(one) - fit(other));
    update(unknown, ...(orders.length === 0 ? noOrder(reference, refusals[0]) : []));
    update(
      refused,
      refusals.length > 0 &&
        h(
          "section",
          { id: "refusals", class: "card" },
          h("h2", {}, "Refused requests"),
          refusalTable(refusals),
        ),
    );
    for (const [id, article] of articles) article.element.hidden = !orders.some((order) => order.id === id);
    const isFirst = articles.size === 0;
    for (const order of orders) {
      const article = articles.get(order.id) ?? orderArticle(refresh);
      // An order that comes later goes to the end, so that nothing moves under the operator's hands.
      if (isFirst) unknown.after(article.element);
      else if (!articles.has(order.id)) refused.before(article.element);
      articles.set(order.id, article);
      article.show(order, status);
    }
  }
  return { title: reference, element, refresh };
}
