// What an operator has to act on.

import * as api from "./api.js";
import { h, withCode } from "./dom.js";
import { ageOf, count, counted, duration, words } from "./format.js";
import { link } from "./links.js";
import { consumerLink, orderLink } from "./order_table.js";
import { inResource, naming, resourceTag } from "./resources.js";

const EXAMPLES = 4;

/** @param {string} title @param {import("./dom.js").Child[]} content */
const item = (title, ...content) => h("li", {}, h("strong", {}, title), h("div", {}, content));

/** @param {Status} status */
const serviceItems = ({ ledger_writable, jwt_keys_failure }) => [
  !ledger_writable &&
    item("Ledger down", "The ledger cannot be written, so no order is taken. The log has the cause."),
  jwt_keys_failure &&
    item(
      "Token keys failing",
      ...withCode("A token with a key that is not loaded yet gets 503, since `--jwt-keys` cannot be read: "),
      h("bdi", {}, jwt_keys_failure),
    ),
];

/** @param {Status["ledger"]["resources"][0]} gauges @param {Status} status */
function resourceItems({ name: resource, pause, awaits_import, oldest_active }, status) {
  const age = oldest_active ? ageOf(oldest_active, status) : 0;
  const { settle_ms } = status.resources.find(({ name }) => name === resource) ?? status;
  return [
    pause &&
      item(
        "Paused",
        resourceTag({ resource }),
        h("bdi", {}, pause.operator),
        ` stopped calls to the legacy ${duration(ageOf(pause.since, status))} ago: `,
        h("bdi", {}, pause.reason),
      ),
    awaits_import &&
      item(
        "Import needed",
        resourceTag({ resource }),
        ...withCode(
          "The ledger may not know every order that the legacy has. A DELETE that might hit such an order is held until `ledger import` has run.",
        ),
      ),
    age > 3 * settle_ms &&
      item(
        "Slow to settle",
        resourceTag({ resource }),
        `An order has been unsettled for ${duration(age)}. `,
        h("a", { href: link("orders", { ...naming({ resource }), state: "active" }) }, "See which"),
      ),
  ];
}

const CALLS = { POST: "POST", GET: "Lookup", DELETE: "DELETE" };

/** @param {string} time @param {Status} status */
const ago = (time, status) => `${duration(Math.ceil(ageOf(time, status) / 1000) * 1000)} ago`;

/** @param {Outage} outage @param {Status} status */
const outageItem = (outage, status) =>
  item(
    `${CALLS[outage.call]}s are failing`,
    h("p", {}, resourceTag(outage), `${outage.summary} ${count(outage.failed_calls)} calls have failed.`),
    h("p", {}, `The latest, ${ago(outage.last_failure_at, status)}: `, withCode(outage.cause)),
  );

/** @param {Status} status */
function holdupItem(status) {
  const { holdups } = status.ledger;
  if (holdups.length === 0) return null;
  const requests = holdups.reduce((sum, holdup) => sum + holdup.requests, 0);
  const lines = holdups.map(({ resource, consumer, cause, last_at }) =>
    h(
      "p",
      {},
      resourceTag({ resource }),
      consumer ? consumerLink(consumer) : "Every consumer",
      `, ${ago(last_at, status)}: `,
      withCode(cause),
    ),
  );
  return item(
    requests > 0 ? `${counted(requests, "request")} turned away` : "Orders are held up",
    ...lines.slice(0, EXAMPLES),
    lines.length > EXAMPLES && `and ${count(lines.length - EXAMPLES)} more`,
  );
}

/** @param {{resource: string, consumer: string, orders: number}} awaited */
const credentialItem = ({ resource, consumer, orders }) =>
  item(
    `${counted(orders, "order")} waiting for a credential`,
    resourceTag({ resource }),
    "The legacy refuses the latest one of ",
    consumerLink(consumer),
    ". Any request of theirs with a fresh one sets the orders going.",
  );

/** @param {[string, number]} entry */
async function troubleItem([trouble, total]) {
  const { orders } = await api.orders(inResource({ trouble, limit: String(EXAMPLES) }));
  return item(
    `${count(total)} ${words(trouble)}`,
    h("p", {}, withCode(orders[0]?.why ?? "")),
    h(
      "p",
      { class: "examples" },
      orders.map(orderLink),
      total > 1 && h("a", { href: link("orders", inResource({ trouble })) }, `See all ${count(total)}`),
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
  const { active, backlog, webhooks_failed, failing_receivers, outages } = status.ledger;
  const items = (
    await Promise.all([
      ...outages.map((outage) => outageItem(outage, status)),
      ...serviceItems(status),
      ...status.ledger.resources.flatMap((gauges) => resourceItems(gauges, status)),
      holdupItem(status),
      ...status.ledger.awaited_credentials.map(credentialItem),
      ...troubles.map(troubleItem),
      ...failing_receivers.map((receiver) => receiverItem(receiver, status)),
      webhooks_failed > 0 && failedWebhooksItem(webhooks_failed),
    ])
  ).filter(Boolean);
  let title = items.length > 0 ? "The proxy needs attention" : "Nothing needs attention";
  if (outages.length > 0) title = "Calls to the legacy are failing";
  if (stuck > 0) title = `${counted(stuck, "stuck order")} ${stuck === 1 ? "needs" : "need"} attention`;

  return h(
    "section",
    { id: "attention", class: `card notice ${items.length > 0 ? "bad" : "good"}` },
    h(
      "div",
      { class: "heading" },
      h("h1", {}, title),
      h(
        "a",
        { class: "quiet", href: link("orders", inResource({ state: "unsettled" })) },
        `${count(active)} under way · ${count(backlog)} in the backlog`,
      ),
    ),
    items.length > 0 && h("ul", {}, items),
  );
}
