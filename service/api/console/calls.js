// Pairs an order's events into calls: each POST or DELETE, from its intent to its end.

/**
 * @typedef {object} Call
 * @property {OrderEvent} sent
 * @property {OrderEvent} [overdue] When the deadline passed.
 * @property {OrderEvent} [end] Its answer, or the loss of it.
 * @property {OrderEvent} [closed] When its window passed, if it was left open.
 */

/**
 * Whether the call may still take effect after this end.
 * @param {OrderEvent} end
 */
export const leavesOpen = (end) =>
  end.what === "unanswered" || (end.status ?? 0) > 500 || (end.call === "DELETE" && end.status === 202);

/** @param {OrderEvent[]} events */
export function callsOf(events) {
  /** @type {Call[]} */
  const calls = [];
  /** @type {Call[]} */
  let open = [];
  for (const event of events) {
    const alike = open.filter((call) => call.sent.call === (event.call ?? "POST"));
    const [oldest, newest] = [alike.at(0), alike.at(-1)];
    if (event.what === "sent") {
      const call = { sent: event };
      calls.push(call);
      open.push(call);
    } else if (event.what === "overdue" && newest) {
      newest.overdue = event;
    } else if (event.what === "closed" && oldest) {
      oldest.closed = event;
    } else if (["answered", "unanswered", "unsent"].includes(event.what) && newest) {
      newest.end = event;
    }
    open = open.filter((call) => !call.closed && (!call.end || leavesOpen(call.end)));
  }
  return calls;
}
