// What an order's consumer has been told by webhook, with a way to tell it again.

import * as api from "./api.js";
import { h, onSubmit } from "./dom.js";
import { count, dateAndTime } from "./format.js";

const TONES = { waiting: "late", delivered: "good", failed: "bad" };

/** @param {Timeline} order @param {() => Promise<void>} onSent */
export function webhookTable(order, onSent) {
  /** @param {Webhook} webhook */
  function row({ id, at, type, delivery, tries, result, due_at }) {
    const form = h(
      "form",
      {},
      h("button", { class: "small", value: id, "aria-label": `Send again: ${type}` }, "Send again"),
    );
    onSubmit(form, () => api.resend(order.id, id).then(onSent));
    return h(
      "tr",
      {},
      h("td", { class: "time wide" }, dateAndTime(at)),
      h("td", {}, h("code", {}, type)),
      h(
        "td",
        {},
        h("span", { class: `badge ${TONES[delivery]}` }, delivery),
        result && h("bdi", { class: "quiet detail" }, result),
        due_at && h("span", { class: "quiet detail" }, `next try at ${dateAndTime(due_at)}`),
      ),
      h("td", { class: "number wide" }, count(tries)),
      h("td", { class: "number" }, form),
    );
  }
  return h(
    "table",
    { class: "webhooks" },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        h("th", { class: "wide" }, "Time (UTC)"),
        h("th", {}, "Type"),
        h("th", {}, "Delivery"),
        h("th", { class: "number wide" }, "Tries"),
        h("th", { "aria-label": "Action" }),
      ),
    ),
    h("tbody", {}, order.webhooks.map(row)),
  );
}
