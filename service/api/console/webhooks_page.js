// The webhooks that no receiver has taken, with a way to send them all again.

import * as api from "./api.js";
import { actionButton, empty, h, table, update } from "./dom.js";
import { counted } from "./format.js";
import { link, paging } from "./links.js";
import { consumerLink, orderLink } from "./order_table.js";
import { webhookColumns } from "./webhook_table.js";

/** @param {Record<string, string>} query @returns {import("./main.js").View} */
export function webhooksPage({ pages = "", ...given }) {
  // The address keeps where each page so far began, which is the way back.
  const trail = pages.split(",").filter(Boolean);
  const after = trail.at(-1);
  const pageAfter = (/** @type {string[]} */ starts) => ({ ...filter, pages: starts.join() });
  /** @type {Record<string, string>} */
  const filter = { delivery: "failed", ...given };
  const outcome = h("p", { class: "outcome", role: "status" });
  const results = h("section", { class: "card", "aria-label": "Webhooks" });

  async function resendAll() {
    const { webhooks } = await api.resendAll(filter);
    outcome.textContent = `${counted(webhooks, "webhook")} will be sent again.`;
    await refresh();
  }
  async function refresh() {
    const [{ webhooks, next }, status] = await Promise.all([
      api.webhooks({ ...filter, ...(after && { after }) }),
      api.status(),
    ]);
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
          ["Reference", "", orderLink],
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
  const choices = ["failed", "waiting"].map((delivery) =>
    h(
      "a",
      {
        href: link("webhooks", { ...filter, delivery }),
        "aria-current": String(delivery === filter.delivery),
      },
      delivery,
    ),
  );
  const title = h(
    "div",
    { class: "heading" },
    h("h1", {}, "Webhooks"),
    h("nav", { class: "choices", "aria-label": "Delivery" }, choices),
  );
  return { title: "Webhooks", element: h("div", { class: "page" }, title, outcome, results), refresh };
}
