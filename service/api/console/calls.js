// Pairs an order's events into calls, each from its intent to its end. The API says which are open.

/**
 * @typedef {object} Call
 * @property {OrderEvent} sent
 * @property {OrderEvent} [overdue] When the deadline passed.
 * @property {OrderEvent} [end] Its answer, or the loss of it.
 * @property {OrderEvent} [closed] When it stopped being open, if its end had left it so.
 */

/**
 * An event that names no call, such as a deadline, is about the latest POST. Those of release 0.2.0 name only
 * the kind of their call.
 * @param {OrderEvent} event
 * @param {Call} call
 */
const mayBeAbout = (event, { sent }) =>
  sent.call === (event.call ?? "POST") &&
  (!sent.call_serial || !event.call_serial || sent.call_serial === event.call_serial);

/** @param {Timeline} order */
export function callsOf({ events, open_calls }) {
  /** @type {Call[]} */
  const calls = [];
  /** @type {Call[]} */
  let open = [];
  for (const event of events) {
    const alike = open.filter((call) => mayBeAbout(event, call));
    const [oldest, awaited] = [alike.at(0), alike.filter((call) => !call.end).at(-1)];
    if (event.what === "sent") {
      const call = { sent: event };
      calls.push(call);
      open.push(call);
    } else if (event.what === "recovered") {
      // A lookup has no intent, so its result is both its start and its end.
      calls.push({ sent: event, end: event });
    } else if (event.what === "overdue" && awaited) {
      awaited.overdue = event;
    } else if (event.what === "closed" && oldest) {
      oldest.closed = event;
    } else if (["answered", "unanswered", "unsent"].includes(event.what) && awaited) {
      awaited.end = event;
    }
    open = open.filter((call) => !call.closed && (!call.end || call.end.leaves_open));
  }
  // A call can also close without an event of its own, as when a lookup finds the order of a 202.
  for (const verb of ["POST", "DELETE"]) {
    const alike = open.filter((call) => call.sent.call === verb);
    const closed = alike.length - open_calls.filter((other) => other === verb).length;
    for (const call of alike.slice(0, Math.max(closed, 0)))
      call.closed = events[events.indexOf(call.end ?? call.sent) + 1] ?? events.at(-1);
  }
  return calls;
}
