import pLimit from 'p-limit';
import type { Source } from '../../model/files/source';
import { formatNumber } from '../../text/wording';
import { LIMITS } from '../limits';
import { PickleFault } from '../pickle/literals';
import { tooLarge, type BrokenPickle } from '../pickle/read';
import { LONGEST_OPCODE, SkimMachine, Unusual, type Skimmed } from './skim-machine';

const WINDOW_BYTES = 2 ** 21;

/** Each takes memory by its file's size, and they share one core. */
const oneAtATime = pLimit(1);
/** The last reading's memory, for the next. It goes once no reading is under way. */
let spare: WeakRef<{ memo: Int32Array[]; window: Buffer }> | undefined;

async function walk(source: Source, machine: SkimMachine, window: Buffer): Promise<Skimmed | BrokenPickle> {
  for (let position = 0; ; position += machine.at) {
    const bytes = window.subarray(0, source.size - position);
    const isLast = position + bytes.length === source.size;
    await source.fill(bytes, position);
    try {
      const outcome = machine.run(bytes, isLast ? bytes.length : bytes.length - LONGEST_OPCODE);
      if (outcome === 'stop') return machine.result();
    } catch (error) {
      if (!(error instanceof PickleFault)) throw error;
      if (!machine.isBare) throw new Unusual();
      return { outcome: 'invalid', value: null, at: position + machine.at, problem: error.message };
    }
    if (machine.opcodes > LIMITS.skimmedOpcodes)
      return tooLarge('its pickle', `${formatNumber(LIMITS.skimmedOpcodes)} opcodes`);
    if (isLast && !machine.isBare) throw new Unusual();
    if (isLast) return { outcome: 'cut', value: null };
  }
}

/**
 * Reads a distributed checkpoint's metadata many times faster than the general reader, and with the same result: a
 * property test holds the two together. Nothing if the pickle is of an unusual make.
 */
export function skimMetadata(source: Source): Promise<Skimmed | BrokenPickle | undefined> {
  const skim = async (): Promise<Skimmed | BrokenPickle> => {
    const memory = spare?.deref() ?? { memo: [], window: Buffer.allocUnsafe(WINDOW_BYTES) };
    spare = undefined;
    const result = await walk(source, new SkimMachine(memory.memo), memory.window);
    // It is reused only after success, since a read that has timed out may still write to it.
    spare = new WeakRef(memory);
    return result;
  };
  return oneAtATime(skim).catch((error: unknown) => {
    if (error instanceof Unusual) return undefined;
    throw error;
  });
}
