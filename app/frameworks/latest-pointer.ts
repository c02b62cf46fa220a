import { stemOf } from '../formats/name-words';
import type { FormatRegistry } from '../formats/registry';
import type { Framework } from '../layout/framework';
import { pointerByName } from '../layout/pointer-names';
import { progressInName } from '../layout/steps';
import type { PointerDialect } from '../model/artifact';

const stepOf = (name: string): number | undefined => progressInName(name).counters.at(-1);

/** Some scripts keep just the step in the same file. */
const byNameOrStep = (formats: FormatRegistry): PointerDialect => ({
  read(text, siblings) {
    const checkpoints = /^\d+$/.test(text) && !siblings.includes(text) ? siblings : [];
    return checkpoints.find((name) => formats.claimOf(name) && stepOf(name) === Number(text)) ?? text;
  },
  spell(name, previous, place) {
    const byStep = /^\s*\d+\s*$/.test(previous) && !/^\d/.test(stemOf(name)) && stepOf(name) !== undefined;
    return pointerByName(formats).spell(byStep ? String(stepOf(name)) : name, previous, place);
  },
});

export const latestPointer: Framework = {
  pointer: (name, _siblings, formats) =>
    /^(latest|last)_checkpoint(\.txt)?$/i.test(name) ? byNameOrStep(formats) : undefined,
};
