import type { FormatRegistry } from '../formats/registry';
import type { Framework } from '../layout/framework';
import { meansNewest, pointerByName } from '../layout/pointer-names';
import type { PointerDialect } from '../model/artifact';
import { parseName } from '../names/name';

const stepOf = (name: string): number | undefined => parseName(name).numbers.at(-1);

/** Some scripts keep just the step in the same file. */
const byNameOrStep = (formats: FormatRegistry): PointerDialect => ({
  read(text, siblings) {
    const checkpoints = /^\d+$/.test(text) && !siblings.includes(text) ? siblings : [];
    return checkpoints.find((name) => formats.claimOf(name) && stepOf(name) === Number(text)) ?? text;
  },
  spell(name, previous, place) {
    const byStep = /^\s*\d+\s*$/.test(previous) && !/^\d/.test(name) && stepOf(name) !== undefined;
    return pointerByName(formats).spell(byStep ? String(stepOf(name)) : name, previous, place);
  },
});

export const latestPointer: Framework = {
  pointer(name, _siblings, formats) {
    if (/^(latest|last)_checkpoint(\.txt)?$/i.test(name)) return byNameOrStep(formats);
    const mayBeOne = meansNewest(name) && /^(\.txt)?$/i.test(parseName(name).extension);
    return mayBeOne ? { ...byNameOrStep(formats), isTentative: true } : undefined;
  },
};
