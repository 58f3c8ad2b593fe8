// The webhooks that no receiver has taken, with a way to send them all again.

import * as api from "./api.js";
import { actionButton, empty, h, page, table, update } from "./dom.js";
import { count, counted } from "./format.js";
import { choiceBar, choiceLink, link, paging } from "./links.js";
import { consumerLink, taggedOrderLink } from "./order_table.js";
import { webhookColumns } from "./webhook_table.js";

/** @typedef {"failed" | "waiting"} Delivery */

/** @type {Delivery[]} */
const DELIVERIES = ["failed", "waiting"];

/** @param {WebhookCounts[]} counts @param {Delivery} delivery @param {string | undefined} consumer */
const totalOf = (counts, delivery, consumer) =>
  counts.reduce((sum, one) => sum + (!consumer || one.consumer === consumer ? one[delivery] : 0), 0);

/** @param {Record<string, string>} filter @param {WebhookCounts[]} counts */
function choices({ consumer, ...anyConsumer }, counts) {
  const delivery = DELIVERIES.find((known) => known === anyConsumer.delivery) ?? "failed";
  /** @param {string} label @param {Delivery} ofChoice @param {string} whose */
  const choice = (label, ofChoice, whose) =>
    choiceLink(
      link("webhooks", { ...anyConsumer, delivery: ofChoice, ...(whose && { consumer: whose }) }),
      ofChoice === delivery && whose === (consumer ?? ""),
      h("bdi", {}, label),
      ` ${count(totalOf(counts, ofChoice, whose))}`,
    );
  const consumers = new Set(["", ...counts.map((one) => one.consumer), consumer ?? ""]);
  const byDelivery = DELIVERIES.map((one) => choice(one, one, consumer ?? ""));
  const byConsumer = [...consumers].map((one) => choice(one || "All consumers", delivery, one));
  return [choiceBar("Delivery", byDelivery), consumers.size > 1 && choiceBar("Consumer", byConsumer)];
}

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function webhooksPage({ pages = "", ...given }) {
  // The address keeps where each page so far began, which is the way back.
  const trail = pages.split(",").filter(Boolean);
  const after = trail.at(-1);
  const pageAfter = (/** @type {string[]} */ starts) => ({ ...filter, pages: starts.join() });
  /** @type {Record<string, string>} */
  const filter = { delivery: "failed", ...given };
  const outcome = h("p", { class: "outcome", role: "status" });
  const tabs = h("div", { class: "tabs" });
  const results = h("section", { class: "card", "aria-label": "Webhooks" });

  async function resendAll() {
    const { webhooks } = await api.resendAll(filter);
    outcome.textContent = `${counted(webhooks, "webhook")} will be sent again.`;
    await refresh();
  }
  async function refresh() {
    const [{ webhooks, counts, next }, status] = await Promise.all([
      api.webhooks({ ...filter, ...(after && { after }) }),
      api.status(),
    ]);
    // Unless the address chooses, the page opens on the webhooks that there are.
    const opensOnWaiting =
      !given.delivery && webhooks.length === 0 && totalOf(counts, "waiting", given.consumer) > 0;
    if (opensOnWaiting && results.isConnected && !outcome.textContent)
      return location.replace(link("webhooks", { ...filter, delivery: "waiting" }));
    update(tabs, ...choices(filter, counts));
    if (webhooks.length === 0) return update(results, empty(`There is no ${filter.delivery} webhook.`));
    const whose = filter.consumer ? ` of ${filter.consumer}` : "";
    update(
      results,
      h(
        "div",
        { class: "heading" },
        h("p", { class: "quiet" }, `Every ${filter.delivery} webhook${whose}, the oldest order’s first`),
        !status.read_only && actionButton("Send them all again", resendAll),
      ),
      table(
        [
          ["Reference", "", taggedOrderLink],
          ["Consumer", "wide name", ({ consumer }) => consumerLink(consumer)],
          ...webhookColumns(status),
        ],
        webhooks,
      ),
      paging(
        "webhooks",
        after ? pageAfter(trail.slice(0, -1)) : null,
        next ? pageAfter([...trail, next]) : null,
      ),
    );
  }
  return { title: "Webhooks", element: page(h("h1", {}, "Webhooks"), tabs, outcome, results), refresh };
}
