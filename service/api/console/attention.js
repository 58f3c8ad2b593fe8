// What an operator has to act on.

import * as api from "./api.js";
import { h, withCode } from "./dom.js";
import { ageOf, count, counted, duration, words } from "./format.js";
import { link } from "./links.js";
import { consumerLink, orderLink } from "./order_table.js";

const EXAMPLES = 4;

/** @param {string} title @param {import("./dom.js").Child[]} content */
const item = (title, ...content) => h("li", {}, h("strong", {}, title), h("div", {}, content));

/** @param {Status} status */
function serviceItems(status) {
  const { pause, awaits_import, oldest_active } = status.ledger;
  const age = oldest_active ? ageOf(oldest_active, status) : 0;
  return [
    !status.ledger_writable &&
      item("Ledger down", "The ledger cannot be written, so no order is taken. The log has the cause."),
    status.jwt_keys_failure &&
      item(
        "Token keys failing",
        ...withCode("A token with a key that is not loaded yet gets 503, since `--jwt-keys` cannot be read: "),
        h("bdi", {}, status.jwt_keys_failure),
      ),
    pause &&
      item(
        "Paused",
        h("bdi", {}, pause.operator),
        ` stopped calls to the legacy ${duration(ageOf(pause.since, status))} ago: `,
        h("bdi", {}, pause.reason),
      ),
    awaits_import &&
      item(
        "Import needed",
        ...withCode(
          "The ledger may not know every order that the legacy has. Blind DELETEs are held until `ledger import` has run.",
        ),
      ),
    age > 3 * status.settle_ms &&
      item(
        "Slow to settle",
        `An order has been unsettled for ${duration(age)}. `,
        h("a", { href: link("orders", { state: "active" }) }, "See which"),
      ),
  ];
}

/** @param {Status} status */
function holdupItem(status) {
  const { holdups, pause } = status.ledger;
  if (holdups.length === 0 || pause) return null;
  const requests = holdups.reduce((sum, holdup) => sum + holdup.requests, 0);
  const lines = holdups.map(({ consumer, cause, last_at }) =>
    h(
      "p",
      {},
      consumer ? consumerLink(consumer) : "Every consumer",
      `, ${duration(Math.ceil(ageOf(last_at, status) / 1000) * 1000)} ago: `,
      withCode(cause),
    ),
  );
  return item(
    requests > 0 ? `${counted(requests, "request")} turned away` : "Orders are held up",
    ...lines.slice(0, EXAMPLES),
    lines.length > EXAMPLES && `and ${count(lines.length - EXAMPLES)} more`,
  );
}

/** @param {{consumer: string, orders: number}} awaited */
const credentialItem = ({ consumer, orders }) =>
  item(
    `${counted(orders, "order")} waiting for a credential`,
    "The legacy refuses the latest one of ",
    consumerLink(consumer),
    ". Any request of theirs with a fresh one sets the orders going.",
  );

/** @param {[string, number]} entry */
async function troubleItem([trouble, total]) {
  const { orders } = await api.orders({ trouble, limit: String(EXAMPLES) });
  return item(
    `${count(total)} ${words(trouble)}`,
    h("p", {}, withCode(orders[0]?.why ?? "")),
    h(
      "p",
      { class: "examples" },
      orders.map(orderLink),
      total > 1 && h("a", { href: link("orders", { trouble }) }, `See all ${count(total)}`),
    ),
  );
}

/** @param {FailingReceiver} receiver @param {Status} status */
const receiverItem = ({ consumer, failure, gone, since, waiting }, status) =>
  item(
    `${counted(waiting, "webhook")} waiting`,
    "Those for ",
    h("bdi", {}, consumer),
    ` have failed for ${duration(ageOf(since, status))}: `,
    h("bdi", {}, failure),
    gone ? ". None is tried until one is sent again. " : ". ",
    h("a", { href: link("webhooks", { delivery: "waiting", consumer }) }, "See which"),
  );

/** @param {number} total */
const failedWebhooksItem = (total) =>
  item(
    counted(total, "failed webhook"),
    "Their tries have run out. ",
    h("a", { href: link("webhooks") }, "Send them again"),
    ...withCode(", or run `ledger resend --delivery failed`."),
  );

/** @param {Status} status */
export async function attention(status) {
  const troubles = Object.entries(status.ledger.stuck).filter(([, total]) => total > 0);
  const stuck = troubles.reduce((sum, [, total]) => sum + total, 0);
  const { active, backlog, webhooks_failed, failing_receivers } = status.ledger;
  const items = (
    await Promise.all([
      ...serviceItems(status),
      holdupItem(status),
      ...status.ledger.awaited_credentials.map(credentialItem),
      ...troubles.map(troubleItem),
      ...failing_receivers.map((receiver) => receiverItem(receiver, status)),
      webhooks_failed > 0 && failedWebhooksItem(webhooks_failed),
    ])
  ).filter(Boolean);
  const title =
    stuck > 0
      ? `${counted(stuck, "stuck order")} ${stuck === 1 ? "needs" : "need"} attention`
      : items.length > 0
        ? "The service needs attention"
        : "Nothing needs attention";

  return h(
    "section",
    { id: "attention", class: `card notice ${items.length > 0 ? "bad" : "good"}` },
    h(
      "div",
      { class: "heading" },
      h("h1", {}, title),
      h(
        "a",
        { class: "quiet", href: link("orders", { state: "unsettled" }) },
        `${count(active)} under way · ${count(backlog)} in the backlog`,
      ),
    ),
    items.length > 0 && h("ul", {}, items),
  );
}
