import { useMemo, type ReactNode } from 'react';
import { allOf } from '../../app/model/collections';
import { pathInside } from '../../app/model/files/paths';
import type { SaveFate } from '../../app/model/results/prune';
import type { SpaceUse } from '../../app/model/results/space-use';
import { printable } from '../../app/text/printable';
import { describeAllLinked, describeFreed, describeLinked } from '../../app/text/space';
import { countOf, formatBytes, formatNumber, sentences } from '../../app/text/wording';
import { readRules } from '../model/prune-rules';
import { ChangeButton } from '../parts/ChangeButton';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { JobIsDead } from '../run/JobIsDead';
import { Timeline } from '../run/Timeline';
import { prune } from '../state/prune';
import { useLatestAnswer } from '../state/requests';
import { nameOfRun, select, show, useStore } from '../state/store';
import { RuleFields } from './RuleFields';

const NO_RULE =
  'Fill in at least one rule. A save stays if any rule keeps it. The resume point, and whatever a pointer or link names, always stay.';
const GONE = 'Its saves are no longer here. Its folder may have been renamed, moved or removed.';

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

function describeOutcome(saves: SaveFate[], going: SaveFate[]): string {
  if (saves.length === 0) return 'There is no save to prune here.';
  if (going.length === 0) return 'These rules keep every save.';
  return `${formatNumber(going.length)} of ${countOf(saves.length, 'save')} would go. ${describeFreed(going)} Those that stay are deep-checked first.`;
}

interface PanelProps {
  /** Absent for every run. */
  run?: string;
  /** The folders that lie behind links. */
  linked: SpaceUse[];
  version: string;
}

export function PrunePanel({ run, linked, version }: PanelProps): ReactNode {
  const folder = useStore(({ snapshot }) => (run === undefined ? undefined : snapshot.folders.get(run)));
  const isScanning = useStore(({ snapshot }) => snapshot.activity?.task === 'scan');
  const linkedTo = linked.find(({ path }) => path === run)?.linkedTo;
  const isGone = run !== undefined && !folder;
  const obstacle = isGone
    ? isScanning
      ? 'Looking for this run…'
      : GONE
    : run !== undefined && linkedTo !== undefined
      ? describeLinked(nameOfRun(run), linkedTo)
      : undefined;
  const { rules, error } = readRules(useStore((state) => state.typedRules));
  const request = rules && !obstacle ? { rules, run } : undefined;
  const { answer, isCurrent } = useLatestAnswer('previewPrune', request, version);
  const runs = request && answer?.ok ? answer.value : undefined;
  const [saves, going, leaving] = useMemo(() => {
    const all = allOf(runs ?? [], (run) => run.saves).reverse();
    const unkept = all.filter(({ goes }) => goes);
    return [all, unkept, new Set(allOf(unkept, ({ paths }) => paths))];
  }, [runs]);
  const trouble = error?.message ?? (request && answer?.ok === false ? answer.message : undefined);
  const outcome = sentences(
    describeOutcome(saves, going),
    run === undefined && linked.length > 0 && describeAllLinked(linked.map(({ path }) => nameOfRun(path))),
  );
  return (
    <section className="prune" aria-labelledby="prune-heading">
      <h2 id="prune-heading" className="clip">
        Prune {run === undefined ? 'every run' : nameOfRun(run)}
      </h2>
      <RuleFields invalid={error?.rule} />
      <div className="prune-outcome">
        <p aria-live="polite" className={trouble && !obstacle ? 'wrong' : undefined}>
          {printable(obstacle ?? trouble ?? (!request ? NO_RULE : runs ? outcome : ''))}
          {isGone && !isScanning && (
            <>
              {' '}
              <button className="link" onClick={() => show({ shows: 'space' })}>
                Clear the choice
              </button>
            </>
          )}
        </p>
        {run !== undefined && request && <JobIsDead folder={run} isWaitedFor />}
        <ChangeButton
          className="primary"
          disabled={going.length === 0 || !isCurrent}
          onPress={() => request && prune(request, going)}
        >
          {going.length > 0 ? `Move ${countOf(going.length, 'save')} to the trash` : 'Move to the trash'}
        </ChangeButton>
      </div>
      {folder?.run && <Timeline folder={folder} run={folder.run} leaving={leaving} onPick={select} />}
      {saves.length > 0 && <Fates saves={saves} nameOf={(path) => (folder ? pathInside(folder.path, path) : path)} />}
    </section>
  );
}
