// How long the legacy took to answer POSTs, on either side of the deadline.

import { card, empty, h, heading, quiet } from "./dom.js";
import { count, counted, duration } from "./format.js";

const MOST_LABELS = 7;

/**
 * A step of the histogram may have the deadline within it. Its answers are then late only as far as the
 * later steps leave overdue POSTs unaccounted for.
 * @param {Stats} stats
 * @param {number} deadline
 */
function splitAt({ post_latency: { histogram }, overdue }, deadline) {
  const later = histogram.reduce((sum, step) => sum + (step.above_ms >= deadline ? step.answers : 0), 0);
  return histogram.flatMap((step) => {
    if (step.within_ms <= deadline || step.above_ms >= deadline) return [step];
    const late = Math.min(step.answers, Math.max(0, overdue - later));
    const parts = [
      { ...step, within_ms: deadline, answers: step.answers - late },
      { ...step, answers: late },
    ];
    return parts.filter((part) => part.answers > 0);
  });
}

/** @param {Latency["histogram"]} histogram @param {number} unanswered @param {number} deadline */
function chart(histogram, unanswered, deadline) {
  const most = Math.max(unanswered, ...histogram.map((step) => step.answers));
  // With no late answer, an empty column still shows which side of the deadline is which.
  const inTime = histogram.filter((step) => step.within_ms <= deadline).length;
  const columns = Math.max(histogram.length + Number(unanswered > 0), inTime + 1);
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
      columns > histogram.length &&
        h(
          "div",
          { class: "column", title: `${counted(unanswered, "POST")} got no answer` },
          unanswered > 0 && h("i", { class: "bad", "--size": Math.sqrt(unanswered / most) }),
        ),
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
          (histogram.length - index) % stride === 0 &&
          h("span", { "--at": (index + 0.5) / columns }, `≤${duration(step.within_ms)}`),
      ),
      unanswered > 0 && h("span", { "--at": 1 - 0.5 / columns }, "none"),
    ),
  );
}

/** @param {Stats} stats @param {Status} status */
export function latencyChart(stats, { deadline_ms, settle_ms }) {
  const { post_latency: latency, unanswered_posts: unanswered, suggested_settle_ms: suggested } = stats;
  const posts = latency.answers + unanswered;
  const histogram = splitAt(stats, deadline_ms);
  const title = heading("The legacy’s latency", posts > 0 && quiet("POSTs, square-root scale"));
  if (posts === 0) return card(title, empty("No answers in this time."));

  /** @param {number} share of the answers */
  function within(share) {
    let left = Math.ceil(share * latency.answers);
    return histogram.find((step) => (left -= step.answers) <= 0)?.within_ms;
  }
  const marks = Object.entries({
    Median: within(0.5),
    "90%": within(0.9),
    "99%": within(0.99),
    Slowest: within(1),
  });
  const nearsSettle = suggested !== null && (latency.max_ms ?? 0) > settle_ms / 2;
  return h(
    "section",
    { id: "latency", class: "card" },
    title,
    chart(histogram, unanswered, deadline_ms),
    unanswered > 0 &&
      h(
        "p",
        { class: "bad caution" },
        `${count(unanswered)} of ${counted(posts, "POST")} got no answer from the legacy itself.`,
      ),
    latency.answers > 0 &&
      h(
        "ul",
        { class: "legend bare" },
        unanswered > 0 && h("li", {}, `Of ${counted(latency.answers, "answer")}:`),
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
