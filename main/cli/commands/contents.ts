import { sumOf } from '../../../app/model/collections';
import { Failure } from '../../../app/model/failure';
import { formatMetric } from '../../../app/model/metrics';
import type { Arguments } from '../../../app/model/protocol/api';
import { REPORT_SCHEMA, type Item } from '../../../app/model/report';
import type { Comparison, Inspection, SaveRow } from '../../../app/model/results/inspection';
import {
  describeExported,
  describeLayout,
  foldNumbered,
  formatBoth,
  formatScalar,
  showsDifference,
  summariseComparison,
} from '../../../app/text/contents';
import { printableJson } from '../../../app/text/printable';
import { countOf, formatBytes, formatNumber, listOf } from '../../../app/text/wording';
import { locate } from '../../remote/locate';
import type { Options } from '../program';
import { paint, paragraph, print, table } from '../terminal';
import { withFolder } from '../with-folder';

const MOST_METRICS_SHOWN = 4;
const HOW_TO_UNFOLD = 'A * stands for several numbers. --all lists each.';

/** A table of rows whose numbered names are folded, unless `all` is given. Nothing for no rows. */
class Lister {
  hasFolded = false;

  constructor(private readonly all: boolean) {}

  table<T>(
    headings: string[],
    rows: T[],
    nameOf: (row: T) => string,
    cellsOf: (rows: T[]) => string[],
    kindOf?: (row: T) => string,
  ): string[] {
    const groups = this.all
      ? rows.map((row) => ({ name: nameOf(row), rows: [row] }))
      : foldNumbered(rows, nameOf, kindOf);
    this.hasFolded ||= groups.length < rows.length;
    const label = ({ name, rows: own }: (typeof groups)[number]): string =>
      own.length > 1 ? `${name} (${formatNumber(own.length)})` : name;
    return rows.length === 0
      ? []
      : [
          '',
          ...table(
            headings,
            groups.map((group) => [label(group), ...cellsOf(group.rows)]),
          ),
        ];
  }

  closing(): string[] {
    return this.hasFolded ? ['', paint(HOW_TO_UNFOLD, 'dim')] : [];
  }
}

/** One text if all are alike, and otherwise the first and the last. */
const span = (texts: string[]): string =>
  new Set(texts).size === 1 ? (texts[0] ?? '') : `${texts[0]} … ${texts.at(-1)}`;

function runLines(saves: SaveRow[]): string[] {
  const figure = (value: number | string | null | undefined): string =>
    typeof value === 'number' ? formatMetric(value) : (value ?? '');
  const count = (value: number | null): string => (value === null ? '' : formatNumber(value));
  const metrics = [...new Set(saves.flatMap((save) => Object.keys(save.metrics)))].slice(0, MOST_METRICS_SHOWN);
  const columns: [string, (save: SaveRow) => string][] = [
    ['SAVE', ({ path }) => path],
    ['STATUS', ({ status }) => status],
    ['STEP', ({ step }) => count(step)],
    ['EPOCH', ({ epoch }) => count(epoch)],
    ...metrics.map((name): (typeof columns)[number] => [name, (save) => figure(save.metrics[name])]),
    ['LR', ({ learningRate }) => figure(learningRate)],
    ['NORM', ({ norm }) => figure(norm)],
    ['PARTS', ({ parts }) => parts.join(', ')],
  ];
  const filled = columns.filter(([, cellOf]) => saves.some(cellOf));
  return table(
    filled.map(([heading]) => heading),
    saves.map((save) => filled.map(([, cellOf]) => cellOf(save))),
  );
}

function saveLines(item: Item | undefined, { parts, scalars, tensors, omissions }: Inspection, all: boolean): string[] {
  const lister = new Lister(all);
  const size = `${countOf(tensors.length, 'tensor')} of ${formatBytes(sumOf(tensors, ({ bytes }) => bytes))}`;
  const isNotable = item && (item.status !== 'healthy' || item.warnings.includes('no-usable-weights'));
  const layoutOf = (tensor: Inspection['tensors'][number]): string =>
    describeLayout(tensor) + (tensor.state === 'whole' ? '' : `, ${tensor.state}`);
  return [
    ...paragraph(
      `It holds ${parts.length > 0 ? `${listOf(parts, Infinity)}: ` : ''}${size}, and ${countOf(scalars.length, 'value')}.`,
      0,
      'bold',
    ),
    ...(isNotable ? paragraph(`It is ${item.status}. ${item.reason}`, 0, 'yellow') : []),
    ...omissions.flatMap((text) => paragraph(text, 0, 'yellow')),
    ...lister.table(
      ['VALUE', ''],
      scalars,
      ([name]) => name,
      (own) => [span(own.map(([, value]) => formatScalar(value, all)))],
    ),
    ...lister.table(
      ['TENSOR', 'TYPE AND SHAPE'],
      tensors,
      ({ name }) => name,
      (own) => own.slice(0, 1).map(layoutOf),
      layoutOf,
    ),
    ...lister.closing(),
  ];
}

export function show(path: string, options: Options<'show'>): Promise<number> {
  return withFolder(path, { ...options, quickOnly: true }, async ({ engine }) => {
    await engine.call('rescan');
    const shown = await engine.call('show');
    if ('saves' in shown) {
      if (options.json) print([printableJson({ schema: REPORT_SCHEMA, ...shown })]);
      else print(shown.saves.length > 0 ? runLines(shown.saves) : [paint(`There are no saves in ${path}.`)]);
      return 0;
    }
    const { item, inspection } = shown;
    const { parts, scalars, tensors, omissions } = inspection;
    const json = {
      status: item?.status,
      reason: item?.reason,
      parts,
      scalars: Object.fromEntries(scalars),
      tensors,
      omissions,
    };
    print(
      options.json
        ? [printableJson({ schema: REPORT_SCHEMA, ...json })]
        : saveLines(item, inspection, options.all === true),
    );
    return 0;
  });
}

function comparisonLines(comparison: Comparison, all: boolean): string[] {
  const { scalars, reshaped, onlyInA, onlyInB } = comparison;
  const lister = new Lister(all);
  const layoutsOf = ({ a, b }: Comparison['reshaped'][number]): string[] => [a, b].map(describeLayout);
  const valuesOf = (own: Comparison['scalars']): string[] => {
    const texts = own.map(({ a, b }) => formatBoth(a, b));
    return [span(texts.map(([a]) => a)), span(texts.map(([, b]) => b))];
  };
  const lines = [
    ...summariseComparison(comparison).flatMap((text) => paragraph(text, 0, 'bold')),
    ...lister.table(['VALUE', 'A', 'B'], scalars, ({ name }) => name, valuesOf),
    ...lister.table(
      ['RESHAPED', 'A', 'B'],
      reshaped,
      ({ name }) => name,
      (own) => own.slice(0, 1).flatMap(layoutsOf),
      (one) => layoutsOf(one).join(),
    ),
    ...lister.table(['ONLY IN A'], onlyInA, String, () => []),
    ...lister.table(['ONLY IN B'], onlyInB, String, () => []),
    ...lister.closing(),
  ];
  return lines[0] === '' ? lines.slice(1) : lines;
}

export function diff(a: string, b: string, options: Options<'diff'>): Promise<number> {
  return withFolder(a, { ...options, quickOnly: true }, async ({ engine, host, resolveBeside }) => {
    if (host !== undefined && (await locate(b)).host === undefined)
      throw new Failure(`${b} is on this machine, and ${a} on ${host}. Both must be on one.`);
    const other = await resolveBeside(b);
    await engine.call('rescan');
    const comparison = await engine.call('diff', { other });
    print(
      options.json
        ? [printableJson({ schema: REPORT_SCHEMA, ...comparison })]
        : comparisonLines(comparison, options.all === true),
    );
    if (!comparison.same && !showsDifference(comparison))
      throw new Failure('It cannot be told whether they are the same.');
    return comparison.same ? 0 : 1;
  });
}

export function exportSave(path: string, options: Options<'export', keyof Arguments<'exportTo'>>): Promise<number> {
  const { out, weights, rename, drop, json } = options;
  return withFolder(path, { ...options, quickOnly: true, changes: true }, async ({ engine, resolveBeside }) => {
    const choices = { out: await resolveBeside(out), weights, rename, drop };
    await engine.call('rescan');
    const exported = await engine.call('exportTo', choices);
    print(json ? [printableJson({ schema: REPORT_SCHEMA, ...exported })] : paragraph(describeExported(exported), 0));
    return 0;
  });
}
