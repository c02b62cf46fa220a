import type { Inspection, TensorFacts } from '../../app/model/inspection';

export interface Difference {
  name: string;
  mine: string;
  theirs: string;
}

export const describeShape = ({ dtype, shape }: TensorFacts): string => `${dtype} [${shape.join(', ')}]`;

function factsOf({ scalars, tensors, holds }: Inspection): Map<string, string> {
  const describe = (tensor: TensorFacts): string => (tensor.state === 'cut' ? 'cut off' : describeShape(tensor));
  return new Map([
    ['holds', holds.join(', ')],
    ...scalars,
    ...tensors.map((tensor): [string, string] => [tensor.name, describe(tensor)]),
  ]);
}

/** Scalars and tensors that the two files do not have alike. Tensors' values are not compared. */
export function differences(mine: Inspection, theirs: Inspection): Difference[] {
  const [a, b] = [factsOf(mine), factsOf(theirs)];
  return [...new Set([...a.keys(), ...b.keys()])]
    .filter((name) => a.get(name) !== b.get(name))
    .map((name) => ({ name, mine: a.get(name) ?? 'absent', theirs: b.get(name) ?? 'absent' }));
}
