import type { Facts } from '../model/facts';
import type { Source } from '../model/files/source';
import { corrupt, crashing, overLimit, torn, type Damaged } from '../model/finding';
import { formatBytes } from '../text/wording';
import { findFigures } from './facts/figures';
import { findImpostor } from './impostors';
import { findJsonOverLimit, isJsonObject, parseJson, type JsonObject } from './json';
import { LIMITS } from './limits';
import type { Read, Reader } from './reader';

const MOST_STATE_FIELDS = 12;
const NO_VALUE = 'JSONDecodeError: Expecting value: line 1 column 1 (char 0)';

/** Python writes these three words into a log of losses, and reads them back. They are not JSON, so they become text. */
function withoutPythonNumbers(bytes: Buffer): Buffer {
  const stringOrWord = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;
  const replaced = bytes.toString().replace(stringOrWord, (match) => (match.startsWith('"') ? match : `"${match}"`));
  return Buffer.from(replaced);
}

/** Whether the text stops inside a string or before its brackets close. */
function stopsEarly(bytes: Buffer): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < bytes.length; at++) {
    const character = String.fromCharCode(bytes[at] ?? 0);
    if (inString && character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && '{['.includes(character)) depth++;
    else if (!inString && '}]'.includes(character)) depth--;
  }
  return inString || depth > 0;
}

function explain(bytes: Buffer): Damaged {
  const size = formatBytes(bytes.length);
  const mark = bytes.toString('hex', 0, 3);
  if (bytes.length === 0) return crashing(torn('Empty: 0 bytes were written.', 'json'), NO_VALUE);
  if (mark === 'efbbbf') {
    const reason = 'Starts with a byte order mark, which its loader refuses. Save it as plain UTF-8.';
    return crashing(corrupt(reason, 'json'), 'JSONDecodeError: Unexpected UTF-8 BOM');
  }
  if (/^(fffe|feff)/.test(mark)) {
    const reason = 'Is saved as UTF-16, which its loader refuses. Save it as plain UTF-8.';
    return crashing(corrupt(reason, 'json'), 'UnicodeDecodeError');
  }
  let damage = findImpostor(bytes, bytes.length);
  if (bytes.at(-1) === 0) damage ??= torn(`Its ${size} end in zeros: the write stopped early.`, 'json');
  if (bytes.toString().trim() === '' || stopsEarly(bytes)) {
    damage ??= torn(`Ends at ${size}, in the middle of its JSON.`, 'json');
  }
  return crashing(damage ?? corrupt(`Its ${size} are not a valid JSON object.`, 'json'), 'JSONDecodeError');
}

/** Reads a JSON object. `pick` takes what is wanted from it, or says in a sentence what is wrong. */
export async function readJsonFile<Data extends object>(
  source: Source,
  pick: (json: JsonObject) => Data | string,
): Promise<Read<Data>> {
  if (source.size > LIMITS.jsonBytes) return { finding: overLimit('its JSON', formatBytes(LIMITS.jsonBytes)) };
  const bytes = await source.read(0, source.size);
  const tooMuch = findJsonOverLimit(bytes, 'its JSON');
  if (tooMuch) return { finding: tooMuch };
  const json = parseJson(bytes) ?? parseJson(withoutPythonNumbers(bytes));
  if (!isJsonObject(json)) return { finding: explain(bytes) };
  const data = pick(json);
  if (typeof data === 'string') return { finding: corrupt(data, 'json') };
  return { finding: { verdict: 'whole', format: 'json', depth: 'deep', checksums: false, facts: {} }, data };
}

export function jsonReader<Data extends object>(key: string, pick: (json: JsonObject) => Data | string): Reader<Data> {
  return { key, read: (source) => readJsonFile(source, pick) };
}

export const anyJson = jsonReader('json', () => ({}));

/** A file of which nothing was written is empty, or zeros. */
const MAY_START_JSON = /^[\s\0{["]?$/;

/** Any JSON value will do, since nothing says what this file should hold. Only a cut one is damaged. */
export const cutJsonReader: Reader<Facts> = {
  key: 'cut json',
  async read(source) {
    if (!MAY_START_JSON.test((await source.read(0, 1)).toString('latin1'))) return {};
    const { finding, data = {} } = await readJsonFile(source, (json) => json);
    if (finding?.verdict === 'torn') return { finding };
    // A larger file is a configuration. In a small one too, `steps` is the target.
    const fields = Object.entries(data).filter(([key]) => key !== 'steps');
    return fields.length <= MOST_STATE_FIELDS ? { data: await findFigures(new Map(fields)) } : {};
  },
};

/** For a JSON file beside a save's weights. It is a part of the save if it holds the counter, or is too cut to tell. */
export const stateFileReader: Reader = {
  key: 'state file',
  async read(source, depth, formats) {
    const { finding, data } = await cutJsonReader.read(source, depth, formats);
    if ((data?.step ?? data?.epoch) === undefined) return { finding };
    const facts = { ...data, parts: [], tensors: 0 };
    return { finding: { verdict: 'whole', format: 'json', depth: 'deep', checksums: false, facts } };
  },
};
