// Draws an order's calls and states along one line of time.

import { callsOf } from "./calls.js";
import { h, quiet } from "./dom.js";
import { counted, duration, words } from "./format.js";
import { toneOf } from "./states.js";

/** @typedef {import("./calls.js").Call} Call */
/** @typedef {(event: OrderEvent | undefined) => number} Scale From 0 to 1; what has not happened yet is at 1. */

const FIRST_CALLS = 4;
const LAST_CALLS = 5;
/** The share of the width after the last event, where the present state shows. */
const TAIL = 0.14;
const LEAST_TICK_GAP = 0.13;
/** @type {Record<string, string>} */
const TONES = {
  created: "good",
  found: "good",
  deleted: "good",
  accepted: "late",
  failed: "bad",
  unknown: "bad",
};

/** @param {OrderEvent} event */
const timeOf = (event) => Date.parse(event.at);

/**
 * Steps of milliseconds lie between waits of minutes, so a gap gets room by the logarithm of its length.
 * @param {OrderEvent[]} events
 * @returns {Scale}
 */
function scaleOf(events) {
  const places = new Map();
  let place = 0;
  events.forEach((event, index) => {
    const gap = index === 0 ? 0 : Math.max(0, timeOf(event) - timeOf(events[index - 1]));
    place += Math.log1p(Math.min(gap, 600_000) / 10) ** 1.1;
    places.set(event, place);
  });
  return (event) => (event ? ((1 - TAIL) * places.get(event)) / (place || 1) : 1);
}

/** @param {string} kind @param {number} from @param {number} to @param {string} [text] */
const bar = (kind, from, to, text) =>
  h(
    "span",
    { class: `bar ${kind}`, "--at": from, "--size": to - from, title: text ?? null },
    text ? h("span", {}, text) : null,
  );

/** @param {import("./dom.js").Child[]} label @param {import("./dom.js").Child[]} marks */
const lane = (label, marks) =>
  h("div", { class: "lane" }, h("div", { class: "label" }, label), h("div", { class: "track" }, marks));

/** @param {Call} call */
function caption({ end, closed, overdue }) {
  if (!end) return closed ? "never answered" : "waiting for an answer";
  if (end.what === "recovered") return "recovered the order";
  if (end.what !== "answered") return end.what === "unsent" ? "never left" : "no answer";
  return `${overdue ? "late " : ""}${end.status} after ${duration(end.took_ms ?? 0)}`;
}

/** @param {Call} call @param {Scale} at */
function callLane(call, at) {
  const { sent, overdue, end, closed } = call;
  const kind = sent.call === "DELETE" ? "purged" : "call";
  const heard = at(end ?? closed);
  const late = Math.min(at(overdue), heard);
  const tone =
    TONES[end?.status === 201 && end.meaning === "accepted" ? "created" : (end?.meaning ?? "")] ??
    (end?.status && end.status < 500 ? "plain" : "bad");
  return lane(
    [h("b", {}, sent.call), quiet(caption(call))],
    [
      bar(kind, at(sent), late),
      heard > late && bar("late", late, heard),
      end?.leaves_open === true &&
        tone !== "good" &&
        bar(`open ${kind}`, heard, at(closed), closed ? "could still land" : "may still land"),
      overdue ? h("span", { class: "deadline", "--at": at(overdue) }, h("span", {}, "deadline")) : null,
      end ? h("span", { class: `answer ${tone}`, "--at": heard }, String(end.status ?? "✕")) : null,
    ],
  );
}

/** @param {OrderEvent[]} events @param {Scale} at */
function stateLane(events, at) {
  const changes = events.filter((event, index) => event.state !== events[index - 1]?.state);
  return lane(
    [h("b", {}, "State")],
    changes.map(
      (event, index) =>
        at(changes[index + 1]) > at(event) &&
        bar(`state ${toneOf(event.state)}`, at(event), at(changes[index + 1]), words(event.state)),
    ),
  );
}

/** @param {OrderEvent[]} events @param {Scale} at */
function axis(events, at) {
  let last = -1;
  const ticks = events.filter((event) => at(event) - last >= LEAST_TICK_GAP && (last = at(event)) >= 0);
  return lane(
    [quiet("not to scale")],
    [
      h(
        "div",
        { class: "axis" },
        ticks.map((event, index) =>
          h(
            "span",
            { "--at": at(event) },
            index === 0 ? "0" : `+${duration(timeOf(event) - timeOf(events[0]))}`,
          ),
        ),
      ),
    ],
  );
}

/**
 * A DELETE may be retried for days, so the middle of a long run is left out.
 * @param {Timeline} order
 */
export function timeline(order) {
  const { events } = order;
  const calls = callsOf(order);
  const skipped =
    calls.length > FIRST_CALLS + LAST_CALLS + 1
      ? calls.splice(FIRST_CALLS, calls.length - FIRST_CALLS - LAST_CALLS)
      : [];
  const drawn = new Set(calls.flatMap(Object.values));
  const shown = events.filter((event, index) => drawn.has(event) || event.state !== events[index - 1]?.state);
  const at = scaleOf(shown);

  const lanes = calls.map((call) => callLane(call, at));
  if (skipped.length > 0)
    lanes.splice(FIRST_CALLS, 0, lane([quiet(counted(skipped.length, "more call"))], []));
  return h(
    "div",
    { class: "timeline", role: "img", "aria-label": "The order's calls over time. Its events follow." },
    lanes,
    stateLane(shown, at),
    axis(shown, at),
  );
}
