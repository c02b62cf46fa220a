import { overLimit, type Unreadable } from '../model/finding';
import { formatNumber } from '../text/wording';
import { LIMITS } from './limits';

const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
/** A brace is a bracket with this bit set. */
const [OPENING, CLOSING, BRACE_BIT] = [0x5b, 0x5d, 0x20];

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value, or nothing if the bytes are not JSON. */
export function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** Says if JSON is too much to parse, without making any of its values. `what` is its subject, such as "its header". */
export function findJsonOverLimit(bytes: Buffer, what: string): Unreadable | undefined {
  if (bytes.length <= LIMITS.nesting) return undefined;
  let [depth, containers, values] = [0, 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      while (++at < bytes.length && bytes[at] !== QUOTE) if (bytes[at] === BACKSLASH) at++;
    } else if ((byte & ~BRACE_BIT) === OPENING) {
      if (++depth > LIMITS.nesting)
        return overLimit(`the nesting of ${what}`, `${formatNumber(LIMITS.nesting)} levels`);
      if (++containers > LIMITS.jsonContainers)
        return overLimit(what, `${formatNumber(LIMITS.jsonContainers)} objects and arrays`);
    } else if ((byte & ~BRACE_BIT) === CLOSING) depth--;
    else if (byte === COMMA && ++values > LIMITS.jsonValues)
      return overLimit(what, `${formatNumber(LIMITS.jsonValues)} values`);
  }
  return undefined;
}
