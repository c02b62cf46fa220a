import { useMemo, type ReactNode } from 'react';
import { allOf } from '../../app/model/collections';
import { pathInside } from '../../app/model/files/paths';
import type { SaveFate } from '../../app/model/prune';
import type { FolderReport } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { describeFreed } from '../../app/text/space';
import { countOf, formatBytes, formatNumber } from '../../app/text/wording';
import { readRules } from '../model/prune-rules';
import { ChangeButton } from '../parts/ChangeButton';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { Timeline } from '../run/Timeline';
import { nameOfRun } from '../state/actions';
import { prune } from '../state/prune';
import { useLatestAnswer } from '../state/requests';
import { select, useStore } from '../state/store';
import { RuleFields } from './RuleFields';

const NO_RULE =
  'Fill in at least one rule. A save stays if any rule keeps it. The resume point, and whatever a pointer or link names, always stay.';

function Fates({ saves, nameOf }: { saves: SaveFate[]; nameOf: (path: string) => string }): ReactNode {
  const current = useStore((state) => state.current);
  const at = saves.findIndex(({ paths }) => paths.includes(current ?? ''));
  return (
    <VirtualList rows={saves} rowHeight={30} current={at} role="list" aria-label="Each save's fate" tabIndex={0}>
      {({ path, paths, goes, reasons, diskBytes }, style, index) => (
        <div key={path} role="listitem" className="fate" style={style} aria-current={index === at}>
          <strong className={goes ? 'goes' : 'stays'}>{goes ? 'Goes' : 'Stays'}</strong>
          <Name text={printable(nameOf(path)) + (paths.length > 1 ? ` +${paths.length - 1}` : '')} />
          <span className="muted">{formatBytes(diskBytes)}</span>
          <span className="clip muted" title={printable(reasons.join(' '))}>
            {printable(reasons.join(' '))}
          </span>
        </div>
      )}
    </VirtualList>
  );
}

/** Prunes one run, or all of them if `folder` is absent. */
export function PrunePanel({ folder, version }: { folder?: FolderReport; version: string }): ReactNode {
  const { rules, error } = readRules(useStore((state) => state.typedRules));
  const request = rules && { rules, run: folder?.path };
  const { answer, isCurrent } = useLatestAnswer('previewPrune', request, version);
  const runs = request && answer?.ok ? answer.value : undefined;
  const [saves, going, leaving] = useMemo(() => {
    const all = allOf(runs ?? [], (run) => run.saves).reverse();
    const unkept = all.filter(({ goes }) => goes);
    return [all, unkept, new Set(allOf(unkept, ({ paths }) => paths))];
  }, [runs]);
  const trouble = error?.message ?? (request && answer?.ok === false ? answer.message : undefined);
  const outcome =
    going.length === 0
      ? 'These rules keep every save.'
      : `${formatNumber(going.length)} of ${countOf(saves.length, 'save')} would go. ${describeFreed(going)} Those that stay are deep-checked first.`;
  return (
    <section className="prune" aria-labelledby="prune-heading">
      <h2 id="prune-heading" className="clip">
        Prune {folder ? nameOfRun(folder.path) : 'every run'}
      </h2>
      <RuleFields invalid={error?.rule} />
      <div className="prune-outcome">
        <p aria-live="polite" className={trouble ? 'wrong' : undefined}>
          {trouble ? printable(trouble) : !request ? NO_RULE : runs && outcome}
        </p>
        <ChangeButton
          className="primary"
          disabled={going.length === 0 || !isCurrent}
          onPress={() => request && prune({ ...request, ids: going.flatMap(({ id }) => id ?? []) })}
        >
          {going.length > 0 ? `Move ${countOf(going.length, 'save')} to the trash` : 'Move to the trash'}
        </ChangeButton>
      </div>
      {folder?.run && <Timeline folder={folder} run={folder.run} leaving={leaving} onPick={select} />}
      <Fates saves={saves} nameOf={(path) => (folder ? pathInside(folder.path, path) : path)} />
    </section>
  );
}
