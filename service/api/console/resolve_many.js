// One verdict on every stuck order under a filter.

import * as api from "./api.js";
import { h, withCode } from "./dom.js";
import { count, counted } from "./format.js";
import { orderLink } from "./order_table.js";
import { verdictForm } from "./verdict_form.js";

/** Small, since each order may cost a lookup. */
const AT_ONCE = "20";
const REFUSALS_SHOWN = 20;

/**
 * It takes the orders that were counted, and refuses any that has changed or become stuck since.
 * @param {Record<string, string>} filter
 * @param {Counts} counts
 * @param {() => Promise<unknown>} onResolved
 */
export function resolveMany(filter, { states, at }, onResolved) {
  const outcome = h("div", { class: "outcome", role: "status" });

  /** @param {object} resolution */
  async function submit(resolution) {
    const orders = [];
    /** @type {Record<string, string>} */
    const query = { ...filter, state: "stuck", limit: AT_ONCE };
    do {
      const page = await api.resolvePage(query, { ...resolution, seen_at: at });
      orders.push(...page.orders);
      const refused = orders.filter((order) => order.refusal);
      outcome.replaceChildren(
        h("b", {}, `${count(orders.length - refused.length)} resolved, ${count(refused.length)} refused.`),
        ...refused
          .slice(0, REFUSALS_SHOWN)
          .map((order) => h("p", {}, orderLink(order), withCode(`: ${order.refusal}.`))),
      );
      query.before = page.next ?? "";
    } while (query.before);
    form.remove();
    await onResolved();
  }
  const all = counted(states.stuck, "stuck order");
  const form = verdictForm(
    {
      verdicts: [
        ["retry", null],
        ["gone", null],
      ],
      action: `Resolve ${all}`,
    },
    submit,
  );
  return h(
    "details",
    { id: "resolve-many" },
    h("summary", {}, `Give one verdict on ${all}`),
    h("div", { class: "card resolve" }, form, outcome),
  );
}
