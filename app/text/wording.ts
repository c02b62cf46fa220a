const BYTE_UNITS = ['kB', 'MB', 'GB', 'TB', 'PB'];

export function formatNumber(value: number): string {
  if (Math.abs(value) < 1000) return String(value);
  if (Number.isInteger(value) && value > 0 && value < 1e6)
    return `${Math.floor(value / 1000)},${String(1000 + (value % 1000)).slice(1)}`;
  return String(value).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

/** Takes the commas out of a whole number that `formatNumber` could have written. Any other comma may be a decimal one. */
export const ungrouped = (text: string): string =>
  /^[1-9]\d{0,2}(,\d{3})+$/.test(text) ? text.replaceAll(',', '') : text;

/** "1 tensor", "1,200 tensors". */
export function countOf(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

/** Decimal units, as quota tools and file managers show them. */
export function formatBytes(bytes: number): string {
  if (bytes < 1000) return countOf(bytes, 'byte');
  let scaled = bytes / 1000;
  let unit = 0;
  for (; scaled >= 999.5 && unit < BYTE_UNITS.length - 1; unit++) scaled /= 1000;
  return `${scaled.toFixed(scaled < 99.95 ? 1 : 0)} ${BYTE_UNITS[unit]}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 90) return countOf(seconds, 'second');
  if (seconds < 90 * 60) return countOf(Math.round(seconds / 60), 'minute');
  if (seconds < 36 * 3600) return countOf(Math.round(seconds / 3600), 'hour');
  return countOf(Math.round(seconds / 86400), 'day');
}

/** "3 hours ago", for a time in ISO 8601. */
export function formatAge(time: string, now: number): string {
  const age = now - Date.parse(time);
  if (age < -5000) return `in ${formatDuration(-age)}`;
  return age < 5000 ? 'just now' : `${formatDuration(age)} ago`;
}

/** "2026-03-14 09:30 UTC", for a time in ISO 8601. It reads the same to a colleague in another time zone. */
export const formatTime = (time: string): string => `${time.slice(0, 16).replace('T', ' ')} UTC`;

/** "a", "a and b", "a, b, c and 4 more". */
export function listOf(names: readonly string[], most = 3): string {
  const shown = names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

/** Keeps text taken from a file short enough for a sentence. */
export function excerpt(text: string, most = 80): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

export function sentences(...parts: (string | false | undefined)[]): string {
  let text = '';
  for (const part of parts) if (part) text = text ? `${text} ${part}` : part;
  return text;
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The reason for a link that dangles outside the opened folder. */
export const notMounted = (target: string): string =>
  `Not checked: it links to ${excerpt(target, 200)}, which may be on storage that is not mounted here.`;

/** "a is torn", "a and b are torn; c is missing". */
export function statusClauses(named: { name: string; status: string }[]): string | undefined {
  const statuses = [...new Set(named.map(({ status }) => status))];
  const clauses = statuses.map((status) => {
    const names = named.filter((one) => one.status === status).map(({ name }) => name);
    return `${listOf(names, 2)} ${names.length === 1 ? 'is' : 'are'} ${status === 'writing' ? 'still being written' : status}`;
  });
  return clauses.length > 0 ? `${clauses.join('; ')}.` : undefined;
}

/** Nothing for a time that no date can hold. */
export function asIsoTime(time: number | undefined): string | undefined {
  const date = new Date(time ?? NaN);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

/** Whether a text holds this name as a whole word, and not as the start of `name.bak`. */
export const mentions = (text: string, name: string): boolean =>
  ['', '.', ',', ':', ';'].some((mark) => ` ${text} `.includes(` ${name}${mark} `));
