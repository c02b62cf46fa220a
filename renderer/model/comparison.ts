import type { Inspection, TensorFacts } from '../../app/model/results/inspection';

export interface Difference {
  name: string;
  mine: string;
  theirs: string;
}

export const describeShape = ({ dtype, shape }: TensorFacts): string => `${dtype} [${shape.join(', ')}]`;

function factsOf({ scalars, tensors, holds }: Inspection): Map<string, string> {
  const describe = (tensor: TensorFacts): string => (tensor.state === 'cut' ? 'cut off' : describeShape(tensor));
  const facts = new Map([['holds', holds.join(', ')], ...scalars]);
  // A tensor of one element, such as a loss, is among the scalars too, and its value says more than its shape.
  for (const tensor of tensors) if (!facts.has(tensor.name)) facts.set(tensor.name, describe(tensor));
  return facts;
}

/** Scalars and tensors that the two files do not have alike. Tensors' values are not compared. */
export function differences(mine: Inspection, theirs: Inspection): Difference[] {
  const [a, b] = [factsOf(mine), factsOf(theirs)];
  return [...new Set([...a.keys(), ...b.keys()])]
    .filter((name) => a.get(name) !== b.get(name))
    .map((name) => ({ name, mine: a.get(name) ?? 'absent', theirs: b.get(name) ?? 'absent' }));
}
