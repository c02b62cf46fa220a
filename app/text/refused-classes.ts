import { excerpt, listOf } from './wording';

export function describeRefusedClasses(classes: string[], most = 3): string {
  const names = listOf(
    classes.map((name) => excerpt(name, 80)),
    most,
  );
  return `By default torch.load refuses it, for ${names}: allow what you trust with torch.serialization.add_safe_globals.`;
}
