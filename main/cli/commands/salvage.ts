import { Failure } from '../../../app/model/failure';
import type { Salvaged } from '../../../app/model/results/inspection';
import { REPORT_SCHEMA } from '../../../app/model/report';
import { printableJson } from '../../../app/text/printable';
import { formatNumber } from '../../../app/text/wording';
import type { Options } from '../program';
import { paint, paragraph, print } from '../terminal';
import { withFolder } from '../with-folder';

const MOST_LISTED = 40;

function describe({ summary, whole, lost, written }: Salvaged): string[] {
  if (whole === 0) return paragraph(summary, 0);
  const kind =
    lost.length === 0
      ? 'Nothing is lost, so it is a full checkpoint.'
      : 'It is labelled as partial, and is no resume point.';
  return [
    ...paragraph(summary, 0, 'bold'),
    ...lost.slice(0, MOST_LISTED).map((name) => paint(`  lost  ${name}`)),
    ...(lost.length > MOST_LISTED ? [`  and ${formatNumber(lost.length - MOST_LISTED)} more; --json lists them`] : []),
    ...paragraph(written ? `Wrote ${written}. ${kind}` : 'Nothing was written. Add --out NEW to write it.', 0),
  ];
}

export function salvage(path: string, options: Options<'salvage'>): Promise<number> {
  return withFolder(
    path,
    { ...options, changes: options.out !== undefined },
    async ({ engine, file: item, resolveBeside }) => {
      if (item === undefined) throw new Failure(`${path} is a folder. Give the torn file in it.`);
      if (options.readOnly && options.out) throw new Failure('--read-only allows no new file.');
      const result = await (options.out === undefined
        ? engine.call('assessSalvage', { item })
        : engine.call('salvageTo', { item, out: await resolveBeside(options.out) }));
      print(options.json ? [printableJson({ schema: REPORT_SCHEMA, ...result })] : describe(result));
      return result.whole > 0 ? 0 : 1;
    },
  );
}
