// One verdict on every stuck order under a filter.

import * as api from "./api.js";
import { h, withCode } from "./dom.js";
import { count, counted } from "./format.js";
import { orderLink } from "./order_table.js";
import { hasSeveralResources } from "./resources.js";
import { verdictForm } from "./verdict_form.js";

/**
 * Each reason once, with all the orders that were refused for it.
 * @param {(Order & {refusal: string | null})[]} refused
 */
const refusalList = (refused) =>
  [...new Set(refused.map(({ refusal }) => refusal))].map((reason) =>
    h(
      "div",
      {},
      h("p", {}, withCode(`Refused: ${reason}.`)),
      h("p", { class: "examples" }, refused.filter(({ refusal }) => refusal === reason).map(orderLink)),
    ),
  );

/**
 * It takes the orders that were counted, and refuses any that has changed or become stuck since.
 * @param {Record<string, string>} filter
 * @param {Counts} counts
 * @param {() => Promise<unknown>} onResolved
 */
export function resolveMany(filter, { states, at }, onResolved) {
  if (hasSeveralResources() && !filter.resource)
    return h(
      "p",
      { class: "quiet outcome" },
      "To give one verdict on many stuck orders, choose their resource.",
    );
  const outcome = h("div", { class: "outcome", role: "status" });

  let resolved = 0;

  /**
   * The service ends a page after a few seconds of lookups, so the progress shows however slow they are.
   * @param {object} resolution
   */
  async function submit(resolution) {
    /** @type {Parameters<typeof refusalList>[0]} */
    const refused = [];
    const left = () => count(Math.max(0, states.stuck - resolved - refused.length));
    const show = (/** @type {string} */ more) =>
      outcome.replaceChildren(
        h("b", {}, `${count(resolved)} resolved, ${count(refused.length)} refused. ${more}`),
        ...refusalList(refused),
      );
    /** @type {Record<string, string>} */
    const query = { ...filter, state: "stuck", limit: "200" };
    do {
      show(`${left()} to go…`);
      const page = await api.resolvePage(query, { ...resolution, seen_at: at }).catch((error) => {
        show(`Of the other ${left()}, a few may be resolved too. Send the form again to go on.`);
        throw error;
      });
      refused.push(...page.orders.filter(({ refusal }) => refusal));
      resolved += page.orders.filter(({ refusal }) => !refusal).length;
      query.before = page.next ?? "";
      if (page.gave_up && query.before) return show(`The lookup keeps failing, so ${left()} were not tried.`);
    } while (query.before);
    show("");
    if (refused.length === 0) form.remove();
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
