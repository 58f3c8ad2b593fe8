// The way out of `stuck`, out of `confirmed` for an order that the legacy has lost, and out of a wrong verdict.

import * as api from "./api.js";
import { actionButton, h, update, withCode } from "./dom.js";
import { words } from "./format.js";
import { verdictForm } from "./verdict_form.js";

/** @param {Timeline} order @param {boolean} readOnly @param {() => Promise<void>} onResolved */
function panel(order, readOnly, onResolved) {
  // Only a stuck order is worth telling why a verdict is out of the question.
  const verdicts = /** @type {[Verdict, string | null][]} */ (Object.entries(order.objections)).filter(
    ([, objection]) => order.trouble || objection === null,
  );
  const form =
    !readOnly &&
    verdicts.length > 0 &&
    verdictForm({ verdicts, action: "Resolve", legacyId: order.legacy_id }, async (resolution) => {
      await api.resolve(order.id, { ...resolution, version: order.version });
      await onResolved();
    });
  if (!order.trouble) {
    const canCorrect = verdicts.some(([verdict]) => verdict === "exists");
    const title = canCorrect ? "Correct the verdict" : "Give a verdict, if the legacy has lost it";
    const summary = h("summary", {}, title);
    return form && h("details", {}, summary, h("div", { class: "card resolve" }, form));
  }
  return h(
    "section",
    { class: "card notice bad resolve" },
    h("h2", {}, `Stuck: ${words(order.trouble)}`),
    h("p", {}, withCode(order.why ?? "")),
    h("p", { class: "quiet" }, withCode(order.what_to_do ?? "")),
    form,
  );
}

/**
 * A verdict is about the order as the operator saw it. So a refresh leaves a form that may be in use alone,
 * and says that the order has changed; the service then refuses it.
 * @param {() => Promise<void>} refresh
 */
export function resolveRegion(refresh) {
  const warning = h("div");
  const content = h("div");
  /** @type {Timeline | null} */
  let seen = null;

  async function startAfresh() {
    seen = null;
    await refresh();
    content.closest("article")?.focus({ preventScroll: true });
  }
  /** @param {Timeline} order @param {boolean} readOnly */
  function show(order, readOnly) {
    const isInUse = content.querySelector("section form, details[open]") !== null;
    if (!seen || (seen.version !== order.version && !isInUse)) {
      seen = order;
      content.replaceChildren(panel(order, readOnly, startAfresh) || "");
    }
    const by = order.events.slice(seen.events.length).find((event) => event.operator)?.operator;
    update(
      warning,
      seen.version !== order.version &&
        h(
          "div",
          { class: "card notice late heading changed", role: "alert" },
          h(
            "p",
            {},
            "This order has changed since the form below was opened",
            by ? `: ${by} acted on it.` : ".",
          ),
          actionButton("Look again", startAfresh),
        ),
    );
  }
  return { element: h("div", {}, warning, content), show };
}
