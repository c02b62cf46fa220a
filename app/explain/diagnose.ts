import { adapterForModel, weightsForState } from './rules/absent-parts';
import { refusedClasses, unimportedClass } from './rules/classes';
import { otherOptimizer } from './rules/optimizer';
import { unknownField } from './rules/other-version';
import { keyNeverSaved } from './rules/saved-keys';
import { changedShapes } from './rules/shapes';
import { otherKeys, prefixedKeys, tiedWeights } from './rules/state-dict-keys';
import { unusualName } from './rules/unusual-name';
import { otherWorldSize } from './rules/world-size';
import { moduleForStateDict, otherWeightsFile, wrongKind } from './rules/wrong-kind';
import { absentPath } from './rules/wrong-path';
import type { Diagnosis, Rule, Scene } from './scene';

/** Where two fit one error, the earlier says more. */
const RULES: Rule[] = [
  ...[refusedClasses, unimportedClass, unknownField, otherWorldSize, absentPath, wrongKind],
  ...[changedShapes, prefixedKeys, adapterForModel, tiedWeights, otherKeys, otherWeightsFile, weightsForState],
  ...[otherOptimizer, keyNeverSaved, moduleForStateDict, unusualName],
];

/** Why a load failed though nothing is damaged, if the files bear out one reason. */
export async function diagnose(scene: Scene): Promise<Diagnosis | undefined> {
  for (const rule of RULES) {
    const diagnosis = await rule(scene);
    if (diagnosis) return diagnosis;
  }
  return undefined;
}
