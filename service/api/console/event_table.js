// An order's audit trail, in sentences.

import { h, withCode } from "./dom.js";
import { counted, dateAndTime } from "./format.js";
import { badge } from "./states.js";

const FIRST_EVENTS = 50;
const LAST_EVENTS = 150;

/** @param {OrderEvent} event @param {OrderEvent | undefined} previous */
function eventRow({ at, summary, detail, state, request_id }, previous) {
  const date = h("span", { class: "wide" }, dateAndTime(at).slice(0, 11));
  return h(
    "tr",
    { title: request_id && `Request ${request_id}` },
    h("td", { class: "time" }, date, at.slice(11, 23)),
    h("td", {}, h("bdi", {}, summary), detail && h("bdi", { class: "quiet detail" }, detail)),
    h("td", { class: "number" }, state !== previous?.state && badge(state)),
  );
}

/** @param {number} skipped */
function gapRow(skipped) {
  const text = withCode(`${counted(skipped, "more event")}; \`ledger show\` prints them all`);
  return h("tr", {}, h("td", { class: "quiet", colspan: 3 }, text));
}

/** @param {OrderEvent[]} events */
export function eventTable(events) {
  const skipped = events.length - FIRST_EVENTS - LAST_EVENTS;
  const rows = events.map((event, index) => {
    if (index < FIRST_EVENTS || index >= FIRST_EVENTS + skipped) return eventRow(event, events[index - 1]);
    return index === FIRST_EVENTS && gapRow(skipped);
  });
  const headings = h(
    "tr",
    {},
    h("th", {}, "Time (UTC)"),
    h("th", {}, "Event"),
    h("th", { class: "number" }, "New state"),
  );
  return h("table", { class: "events" }, h("thead", {}, headings), h("tbody", {}, rows));
}
