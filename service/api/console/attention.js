// What an operator has to act on.

import * as api from "./api.js";
import { h, withCode } from "./dom.js";
import { count, counted, duration, words } from "./format.js";
import { link } from "./links.js";
import { orderLink } from "./order_table.js";

const EXAMPLES = 4;

/** @param {string} title @param {import("./dom.js").Child[]} content */
const item = (title, ...content) => h("li", {}, h("strong", {}, title), h("div", {}, content));

/** @param {Status} status */
function serviceItems({ ledger, ledger_writable, open_breakers, settle_ms }) {
  const age = ledger.oldest_active ? Date.now() - Date.parse(ledger.oldest_active) : 0;
  return [
    !ledger_writable &&
      item("Ledger down", "The ledger cannot be written, so no order is taken. The log has the cause."),
    open_breakers > 0 &&
      item("Breaker open", "The legacy keeps failing, so orders are held back until a probe succeeds."),
    ledger.awaits_import &&
      item(
        "Import needed",
        "The ledger was restored. Blind DELETEs are held until ",
        h("code", {}, "ledger import"),
        " has run.",
      ),
    age > 3 * settle_ms &&
      item(
        "Slow to settle",
        `An order has been unsettled for ${duration(age)}. `,
        h("a", { href: link("orders", { state: "active" }) }, "See which"),
      ),
  ];
}

/** @param {[string, number]} entry */
async function troubleItem([trouble, total]) {
  const { orders } = await api.orders({ trouble, limit: String(EXAMPLES) });
  const more = total - orders.length;
  return item(
    `${count(total)} ${words(trouble)}`,
    h("p", {}, withCode(orders[0]?.why ?? "")),
    h(
      "p",
      { class: "examples" },
      orders.map(orderLink),
      more > 0 && h("a", { href: link("orders", { trouble }) }, `and ${count(more)} more`),
    ),
  );
}

/** @param {number} total */
async function webhookItem(total) {
  const { webhooks } = await api.webhooks({ delivery: "failed", limit: String(EXAMPLES) });
  const more = total - webhooks.length;
  return item(
    counted(total, "failed webhook"),
    h(
      "p",
      {},
      withCode("Their tries have run out. Send one again from its order, or all with `ledger resend`."),
    ),
    h("p", { class: "examples" }, webhooks.map(orderLink), more > 0 && `and ${count(more)} more`),
  );
}

/** @param {Status} status */
export async function attention(status) {
  const troubles = Object.entries(status.ledger.stuck).filter(([, total]) => total > 0);
  const stuck = troubles.reduce((sum, [, total]) => sum + total, 0);
  const { active, backlog, webhooks_failed } = status.ledger;
  const items = (
    await Promise.all([
      ...serviceItems(status),
      ...troubles.map(troubleItem),
      webhooks_failed > 0 && webhookItem(webhooks_failed),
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
