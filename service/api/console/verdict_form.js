// The form for a verdict, on one order or on many. None is chosen beforehand: the operator has to have looked.

import { h, onSubmit, withCode } from "./dom.js";

/** @type {Record<Verdict, [title: string, effect: string]>} */
const VERDICTS = {
  retry: ["Send the DELETE", "The proxy deletes the order at the legacy. Then it can be placed again."],
  gone: ["It does not exist", "Nothing is deleted. A repeat places the order anew."],
  exists: ["It exists", "Nothing is deleted. The order is confirmed, and a repeat gets this id."],
};

/** The service counts characters too. */
export const reasonField = () =>
  h(
    "label",
    { class: "reason" },
    "Reason, for the audit trail",
    h("input", { name: "reason", required: true, maxlength: 1000, autocomplete: "off" }),
  );

/** @param {Verdict} verdict @param {string | null} objection */
function choice(verdict, objection) {
  const [title, effect] = VERDICTS[verdict];
  return h(
    "label",
    {},
    h("input", {
      type: "radio",
      name: "verdict",
      value: verdict,
      required: true,
      disabled: objection !== null,
    }),
    h(
      "span",
      {},
      h("b", {}, title),
      " ",
      h("code", {}, `--${verdict}`),
      h("span", { class: "quiet detail" }, objection ? withCode(`Not now: ${objection}.`) : effect),
    ),
  );
}

/**
 * @param {object} form
 * @param {[Verdict, string | null][]} form.verdicts Each with the reason why it would be refused, if it would.
 * @param {string} form.action The words on its button.
 * @param {string | null} [form.legacyId]
 * @param {(resolution: object) => Promise<void>} submit
 */
export function verdictForm({ verdicts, action, legacyId = null }, submit) {
  const id = h("input", {
    name: "legacy_id",
    required: true,
    disabled: true,
    value: legacyId,
    spellcheck: "false",
  });
  const idField = h("label", { hidden: true }, "Its id at the legacy", id);
  const form = h(
    "form",
    {},
    h(
      "fieldset",
      { "aria-label": "Verdict" },
      verdicts.map(([verdict, objection]) => choice(verdict, objection)),
    ),
    h("div", { class: "filter" }, idField, reasonField(), h("button", { class: "primary" }, action)),
    h(
      "label",
      { class: "quiet unchecked" },
      h("input", { type: "checkbox", name: "unchecked" }),
      " Unchecked: give the verdict even if the legacy’s lookup says otherwise, or cannot be asked",
    ),
  );
  form.addEventListener("change", () => {
    id.disabled = idField.hidden = new FormData(form).get("verdict") !== "exists";
  });
  return onSubmit(form, ({ verdict, reason, legacy_id, unchecked }) =>
    submit({ verdict, reason, legacy_id: legacy_id?.trim(), unchecked: Boolean(unchecked) }),
  );
}
