// Figures as a person reads them.

const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function count(number: number): string {
  return WHOLE.format(number);
}

export function short(number: number): string {
  return SHORT.format(number);
}

/** "1 row", "2 rows". */
export function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function rate(perSecond: number): string {
  if (perSecond < 0.05) {
    return "0/s";
  }
  return `${perSecond < 10 ? String(Number(perSecond.toFixed(1))) : short(Math.round(perSecond))}/s`;
}

export function bytes(size: number): string {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  const amount = size / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${units[power] ?? ""}`;
}

export function duration(seconds: number): string {
  const units = [
    ["y", 365 * 86400],
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
  ] as const;
  const unit = units.find(([, length]) => seconds >= 2 * length);
  if (unit !== undefined) {
    return `${Math.round(seconds / unit[1])} ${unit[0]}`;
  }
  return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
}

/** A timestamp to the second, without its date if that is today. An integer time stays as it is. */
export function clock(time: string): string {
  const [, date, ofDay] = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)/.exec(time) ?? [];
  if (date === undefined || ofDay === undefined) {
    return time;
  }
  return date === new Date().toISOString().slice(0, 10) ? ofDay : `${date} ${ofDay}`;
}

/** A date or a timestamp as PostgreSQL prints it, in seconds since 1970. NaN for anything else. */
export function epochSeconds(time: string): number {
  const [, date, ofDay] = /^(\d{4}-\d\d-\d\d)(?: ([\d:.]+)(?:\+00)?)?$/.exec(time) ?? [];
  if (date === undefined) {
    return NaN;
  }
  const [hours = 0, minutes = 0, seconds = 0] = (ofDay ?? "0").split(":").map(Number);
  return Date.parse(date) / 1000 + hours * 3600 + minutes * 60 + seconds;
}
