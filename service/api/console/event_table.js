// An order's audit trail, in sentences.

import { h } from "./dom.js";
import { counted, dateAndTime, duration, words } from "./format.js";
import { badge } from "./states.js";

const FIRST_EVENTS = 50;
const LAST_EVENTS = 150;

/** @param {OrderEvent} event @returns {string} */
function sentence({ what, call, status, meaning, took_ms, attempt, legacy_id }) {
  const after = took_ms === null ? "" : ` after ${duration(took_ms)}`;
  const id = legacy_id ? ` (id ${legacy_id})` : "";
  switch (what) {
    case "accepted":
      return "Accepted with 202, for the proxy to place";
    case "sent":
      return call === "POST" ? `POST sent, attempt ${attempt}` : `${call} sent`;
    case "answered":
      return `${call} answered with ${status}${meaning ? ` (${words(meaning)})` : ""}${after}${call === "POST" ? id : ""}`;
    case "unanswered":
      return `${call} got no answer${after}`;
    case "unsent":
      return `${call} never left`;
    case "overdue":
      return "The deadline passed";
    case "closed":
      return `The ${call} can no longer take effect`;
    case "claimed":
      return "The order is kept";
    case "lapsed":
      return "The wait is over";
    case "cancelled":
      return "Cancelled by its consumer";
    case "purged":
      return `Known to be gone${id}`;
    case "withdrawn":
      return "Withdrawn";
    case "gave_up":
      return "Given up";
    case "stuck":
      return "Stuck";
    case "borrowed":
      return "Another credential is tried";
    case "resolved":
      return "Resolved";
    case "imported":
      return `Imported${id}`;
    case "restored":
      return "The ledger was restored";
    case "erased":
      return "Its stored answer was erased";
    case "recovered":
      return `Recovered: the lookup found the order${id}`;
  }
}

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
          sentence(event),
          event.operator && [" by ", h("bdi", {}, event.operator)],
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
