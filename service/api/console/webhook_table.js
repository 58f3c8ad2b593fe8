// What consumers have been told by webhook.

import * as api from "./api.js";
import { actionButton, h, table } from "./dom.js";
import { count, dateAndTime } from "./format.js";

const TONES = { waiting: "late", delivered: "good", failed: "bad" };

/** @param {Webhook} webhook @param {Status} status */
function nextTry({ due_at, consumer }, { ledger }) {
  const isGone = ledger.failing_receivers.some((receiver) => receiver.consumer === consumer && receiver.gone);
  return due_at && (isGone ? "not tried until one is sent again" : `next try at ${dateAndTime(due_at)}`);
}

/** @param {Status} status @returns {import("./dom.js").Column<Webhook>[]} */
export const webhookColumns = (status) => [
  ["Time (UTC)", "time wide", ({ at }) => dateAndTime(at)],
  ["Type", "", ({ type }) => h("code", {}, type)],
  [
    "Delivery",
    "prose",
    (webhook) => [
      h("span", { class: `badge ${TONES[webhook.delivery]}` }, webhook.delivery),
      h("bdi", { class: "quiet detail" }, webhook.result),
      h("span", { class: "quiet detail" }, nextTry(webhook, status)),
    ],
  ],
  ["Tries", "number wide", ({ tries }) => count(tries)],
];

/** @param {Timeline} order @param {Status} status @param {() => Promise<void>} onSent */
export function webhookTable(order, status, onSent) {
  /** @param {Webhook} webhook */
  const button = ({ id, type }) =>
    !status.read_only &&
    actionButton("Send again", () => api.resend(order.id, id).then(onSent), {
      value: id,
      "aria-label": `Send again: ${type}`,
    });
  return h(
    "div",
    { class: "webhooks" },
    table([...webhookColumns(status), ["", "number", button]], order.webhooks),
  );
}
