// How states are grouped and coloured, wherever they are shown.

import { h } from "./dom.js";
import { words } from "./format.js";

/** @type {{label: string, tone: string, states: State[]}[]} */
export const OUTCOMES = [
  { label: "Confirmed", tone: "good", states: ["confirmed"] },
  { label: "Rejected", tone: "plain", states: ["rejected"] },
  { label: "Purged or not sent", tone: "purged", states: ["compensated", "not_sent"] },
  {
    label: "Under way",
    tone: "late",
    states: ["queued", "pending", "in_doubt", "unclaimed", "compensating"],
  },
  { label: "Stuck", tone: "bad", states: ["stuck"] },
];

/** @param {State} state */
export const toneOf = (state) => OUTCOMES.find((outcome) => outcome.states.includes(state))?.tone ?? "plain";

/** @param {Record<State, number>} orders @param {State[]} states */
export const sumOf = (orders, states) => states.reduce((sum, state) => sum + orders[state], 0);

/** @param {State} state */
export const badge = (state) => h("span", { class: `badge ${toneOf(state)}` }, words(state));
