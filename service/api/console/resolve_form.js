// The way out of `stuck`. No verdict is chosen beforehand: the operator has to have looked.

import * as api from "./api.js";
import { h, onSubmit, withCode } from "./dom.js";
import { words } from "./format.js";

const VERDICTS = [
  ["retry", "Send the DELETE", "It may be at the legacy, and should go."],
  ["gone", "It is gone", "This attempt left no order at the legacy."],
  ["exists", "It exists", "It is at the legacy, and is to stay."],
];

/** @param {Order} order @param {() => Promise<void>} onResolved */
export function resolveForm(order, onResolved) {
  const id = h("input", {
    name: "legacy_id",
    required: true,
    disabled: true,
    value: order.legacy_id,
    spellcheck: "false",
  });
  const idField = h("label", { hidden: true }, "Its id at the legacy", id);
  const form = h(
    "form",
    { class: "card notice bad resolve" },
    h("h2", {}, `Stuck: ${words(order.trouble ?? "")}`),
    h("p", {}, withCode(order.why ?? "")),
    h("p", { class: "quiet" }, withCode(order.what_to_do ?? "")),
    h(
      "fieldset",
      { "aria-label": "Verdict" },
      VERDICTS.map(([value, title, meaning]) =>
        h(
          "label",
          {},
          h("input", { type: "radio", name: "verdict", value, required: true }),
          h(
            "span",
            {},
            h("b", {}, title),
            " ",
            h("code", {}, `--${value}`),
            h("span", { class: "quiet detail" }, meaning),
          ),
        ),
      ),
    ),
    h(
      "div",
      { class: "filter" },
      idField,
      h(
        "label",
        { class: "reason" },
        "Reason, for the audit trail",
        h("input", { name: "reason", required: true, maxlength: 1000, autocomplete: "off" }),
      ),
      h("button", { class: "primary" }, "Resolve"),
    ),
  );

  form.addEventListener("change", () => {
    id.disabled = idField.hidden = new FormData(form).get("verdict") !== "exists";
  });
  return onSubmit(form, async ({ verdict, reason, legacy_id }) => {
    await api.resolve(order.id, { verdict, reason, legacy_id: legacy_id?.trim() });
    await onResolved();
  });
}
