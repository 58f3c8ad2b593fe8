// Numbers and times as the console writes them. Times are UTC, as in the log and the commands.

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Never rounds a few to none, nor nearly all to all.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  if (part === 0 || part >= whole) return part === 0 ? "0%" : "100%";
  const share = (100 * part) / whole;
  return share < 0.1 ? "< 0.1%" : `${Math.min(share, 99.9).toFixed(1)}%`;
}

/** @param {number} ms */
export function duration(ms) {
  /** @type {[from: number, size: number, name: string][]} */
  const units = [
    [172_800_000, 86_400_000, "d"],
    [7_200_000, 3_600_000, "h"],
    [120_000, 60_000, "min"],
    [1000, 1000, "s"],
  ];
  const [, size, name] = units.find(([from]) => ms >= from) ?? [0, 1, "ms"];
  return `${Number((ms / size).toFixed(1))}\u00a0${name}`;
}

/** @param {string} time RFC 3339 */
export const dateAndTime = (time) => `${time.slice(0, 10)} ${time.slice(11, 19)}`;

/** @param {string} name such as `in_doubt` */
export const words = (name) => name.replaceAll("_", " ");

/**
 * By the service's clock, since the browser's may be wrong.
 * @param {string} time
 * @param {Status} status
 */
export const ageOf = (time, { now }) => Math.max(0, Date.parse(now) - Date.parse(time));
