// An order's audit trail, in sentences.

import { h } from "./dom.js";
import { counted, dateAndTime } from "./format.js";
import { badge } from "./states.js";

const FIRST_EVENTS = 50;
const LAST_EVENTS = 150;

/** @param {OrderEvent[]} events */
export function eventTable(events) {
  const rows = events.map(
    (event, index) => () =>
      h(
        "tr",
        { title: event.request_id && `Request ${event.request_id}` },
        h(
          "td",
          { class: "time" },
          h("span", { class: "wide" }, dateAndTime(event.at).slice(0, 11)),
          event.at.slice(11, 23),
        ),
        h(
          "td",
          {},
          h("bdi", {}, event.summary),
          event.detail && h("bdi", { class: "quiet detail" }, event.detail),
        ),
        h("td", { class: "number" }, event.state !== events[index - 1]?.state && badge(event.state)),
      ),
  );
  const skipped = rows.length - FIRST_EVENTS - LAST_EVENTS;
  if (skipped > 0) {
    rows.splice(FIRST_EVENTS, skipped, () =>
      h(
        "tr",
        {},
        h(
          "td",
          { class: "quiet", colspan: 3 },
          `${counted(skipped, "more event")}; `,
          h("code", {}, "ledger show"),
          " prints them all",
        ),
      ),
    );
  }
  return h(
    "table",
    { class: "events" },
    h(
      "thead",
      {},
      h("tr", {}, h("th", {}, "Time (UTC)"), h("th", {}, "Event"), h("th", { class: "number" }, "New state")),
    ),
    h(
      "tbody",
      {},
      rows.map((row) => row()),
    ),
  );
}
