// Orders by when they were first seen, stacked by how they stand now.

import { card, empty, h, heading, quiet } from "./dom.js";
import { count, dateAndTime, duration } from "./format.js";
import { link } from "./links.js";
import { inResource } from "./resources.js";
import { OUTCOMES, sumOf } from "./states.js";

const TICKS = 4;

/**
 * The next round number whose half is whole too.
 * @param {number} most
 */
function ceiling(most) {
  const magnitude = 10 ** Math.floor(Math.log10(most));
  const round = [1, 2, 3, 4, 6, 8, 10].map((factor) => factor * magnitude);
  return round.find((number) => number >= most && number % 2 === 0) ?? most;
}

/**
 * The rare outcomes stand on the axis, where they can be compared.
 * @param {Stats["over_time"][0]} period
 * @param {number} top
 */
function column({ start, states }, top) {
  const parts = OUTCOMES.map((outcome) => ({ ...outcome, orders: sumOf(states, outcome.states) })).filter(
    (part) => part.orders > 0,
  );
  const title = [`${dateAndTime(start)} UTC`, ...parts.map((part) => `${part.label}: ${count(part.orders)}`)];
  return h(
    "div",
    { class: "column", title: title.join("\n") },
    parts.map((part) => h("i", { class: part.tone, "--size": part.orders / top })),
  );
}

/** @param {Stats} stats */
function timeAxis({ over_time, period_ms }) {
  const spansDays = over_time.length * period_ms > 2 * 86_400_000;
  return h(
    "div",
    { class: "axis" },
    Array.from({ length: TICKS }, (_, tick) => {
      const index = Math.floor(((tick + 0.5) * over_time.length) / TICKS);
      const { start } = over_time[index];
      return h(
        "span",
        { "--at": (index + 0.5) / over_time.length },
        spansDays ? start.slice(5, 10) : start.slice(11, 16),
      );
    }),
  );
}

/** @param {Stats} stats @param {string} since */
export function outcomesChart(stats, since) {
  const step = stats.period_ms === 60_000 ? "minute" : duration(stats.period_ms);
  const title = heading("Outcomes", stats.orders > 0 && quiet(`orders per ${step}, UTC`));
  if (stats.orders === 0) return card(title, empty("No orders in this time."));

  const top = ceiling(Math.max(...stats.over_time.map((period) => sumOf(period.states))));
  return h(
    "section",
    { id: "outcomes", class: "card" },
    title,
    h(
      "div",
      { class: "chart scaled", role: "img", "aria-label": "Outcomes over time. The totals follow." },
      h(
        "div",
        { class: "plot" },
        [0.5, 1].map((share) => h("span", { class: "rule", "--at": share }, count(top * share))),
        stats.over_time.map((period) => column(period, top)),
      ),
      timeAxis(stats),
    ),
    h(
      "ul",
      { class: "legend" },
      OUTCOMES.map(({ label, tone, states }) =>
        h(
          "li",
          { class: tone },
          h(
            "a",
            { href: link("orders", inResource({ state: states.join(), since })) },
            `${label} `,
            h("b", {}, count(sumOf(stats.states, states))),
          ),
        ),
      ),
    ),
  );
}
