// How states are grouped and coloured, wherever they are shown.

import { h } from "./dom.js";
import { words } from "./format.js";

/** @type {Record<State, string>} */
const TONES = {
  confirmed: "good",
  rejected: "plain",
  compensated: "purged",
  not_sent: "purged",
  queued: "late",
  pending: "late",
  in_doubt: "late",
  unclaimed: "late",
  compensating: "late",
  stuck: "bad",
};

export const STATES = /** @type {State[]} */ (Object.keys(TONES));

/** The states that share a colour are one outcome in a chart. */
export const OUTCOMES = Object.entries({
  good: "Confirmed",
  plain: "Rejected",
  purged: "Not placed",
  late: "Under way",
  bad: "Stuck",
}).map(([tone, label]) => ({ label, tone, states: STATES.filter((state) => TONES[state] === tone) }));

/** @param {State} state */
export const toneOf = (state) => TONES[state];

/** @param {Record<State, number>} orders @param {State[]} states */
export const sumOf = (orders, states = STATES) => states.reduce((sum, state) => sum + orders[state], 0);

/** @param {State} state */
export const badge = (state) => h("span", { class: `badge ${toneOf(state)}` }, words(state));
