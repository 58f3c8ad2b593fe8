// Stops calls to the legacy, and lets them go on.

import * as api from "./api.js";
import { actionButton, h, onSubmit } from "./dom.js";
import { hasSeveralResources, inResource } from "./resources.js";
import { reasonField } from "./verdict_form.js";

/** @param {boolean} isPaused @param {() => Promise<unknown>} onChanged */
export function pauseForm(isPaused, onChanged) {
  const query = inResource();
  const whose = hasSeveralResources() ? ` for ${query.resource ?? "every resource"}` : "";
  if (isPaused)
    return actionButton(`Resume${whose}`, () => api.resume(query).then(onChanged), { class: "primary" });
  const form = h(
    "form",
    { class: "card" },
    h(
      "p",
      {},
      "No replica will start a call to the legacy. Orders get 503 or wait in the queue; replays go on.",
    ),
    h("div", { class: "filter" }, reasonField(), h("button", { class: "primary" }, "Pause")),
  );
  onSubmit(form, async ({ reason }) => {
    await api.pause(query, reason).then(onChanged);
  });
  return h("details", {}, h("summary", {}, `Pause calls to the legacy${whose}`), form);
}
