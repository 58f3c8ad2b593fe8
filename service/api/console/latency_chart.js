// How long the legacy took to answer POSTs, on either side of the deadline.

import { h } from "./dom.js";
import { counted, duration } from "./format.js";

const MOST_LABELS = 7;

/** @param {Latency} latency @param {number} deadline */
function chart({ histogram }, deadline) {
  const most = Math.max(...histogram.map((step) => step.answers));
  // With no late answer, an empty column still shows which side of the deadline is which.
  const inTime = histogram.filter((step) => step.within_ms <= deadline).length;
  const columns = Math.max(histogram.length, inTime + 1);
  const stride = Math.ceil(histogram.length / MOST_LABELS);
  return h(
    "div",
    { class: "chart", role: "img", "aria-label": "The legacy's latency. Its percentiles follow." },
    h(
      "div",
      { class: "plot" },
      histogram.map(({ within_ms, answers }, index) =>
        h(
          "div",
          { class: "column", title: `${counted(answers, "answer")} took up to ${duration(within_ms)}` },
          h("i", { class: index < inTime ? "call" : "late", "--size": Math.sqrt(answers / most) }),
        ),
      ),
      columns > histogram.length && h("div", { class: "column" }),
      h(
        "span",
        { class: `deadline ${inTime > columns / 2 ? "leftward" : ""}`, "--at": inTime / columns },
        h("span", {}, `deadline ${duration(deadline)}`),
      ),
    ),
    h(
      "div",
      { class: "axis" },
      histogram.map(
        (step, index) =>
          index % stride === 0 &&
          h("span", { "--at": (index + 0.5) / columns }, `≤${duration(step.within_ms)}`),
      ),
    ),
  );
}

/** @param {Stats} stats @param {Status} status */
export function latencyChart(
  { post_latency: latency, suggested_settle_ms: suggested },
  { deadline_ms, settle_ms },
) {
  const heading = h(
    "div",
    { class: "heading" },
    h("h2", {}, "The legacy’s latency"),
    latency.answers > 0 && h("span", { class: "quiet" }, "POSTs, square-root scale"),
  );
  if (latency.answers === 0)
    return h("section", { class: "card" }, heading, h("p", { class: "empty" }, "No answers in this time."));

  const marks = Object.entries({
    Median: latency.p50_ms,
    "90%": latency.p90_ms,
    "99%": latency.p99_ms,
    All: latency.max_ms,
  });
  const nearsSettle = suggested !== null && (latency.max_ms ?? 0) > settle_ms / 2;
  return h(
    "section",
    { id: "latency", class: "card" },
    heading,
    chart(latency, deadline_ms),
    h(
      "ul",
      { class: "legend bare" },
      marks.map(([name, ms]) => h("li", {}, `${name} `, h("b", {}, `≤ ${duration(ms ?? 0)}`))),
    ),
    nearsSettle &&
      h(
        "p",
        { class: "late caution" },
        h("code", {}, "--settle"),
        ` is ${duration(settle_ms)}, but these answers suggest ${duration(suggested)}.`,
      ),
  );
}
