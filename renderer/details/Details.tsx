import { X } from 'lucide-react';
import { Fragment, useMemo, useState, type ReactNode } from 'react';
import { baseName } from '../../app/model/files/paths';
import type { Fix, FolderReport, Item, Warning } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { describeRefusedClasses } from '../../app/text/refused-classes';
import { formatBytes, formatNumber } from '../../app/text/wording';
import { lossKeyOf } from '../model/loss';
import { titleOf } from '../model/runs';
import { relativesOf } from '../model/saves';
import { Age } from '../parts/Age';
import { FixButton } from '../parts/FixButton';
import { FixSummary } from '../parts/FixList';
import { Basis, StatusLabel } from '../parts/marks';
import { copy } from '../state/actions';
import { bridge } from '../state/bridge';
import { deepCheck } from '../state/checks';
import { ask, useAnswer } from '../state/requests';
import { rootOf, setState, useStore } from '../state/store';
import { ByteMap } from './ByteMap';
import { Comparison } from './Comparison';
import { Contents } from './Contents';
import { Export } from './Export';
import { RankGrid } from './RankGrid';
import { Salvage } from './Salvage';

const TABS = ['Evidence', 'Contents', 'Compare', 'Export'] as const;
/** Up to this size, a damaged file is read through without being asked. */
const READ_UNASKED_BYTES = 64_000_000;

const WARNINGS: Partial<Record<Warning, string>> = {
  'no-checksum': 'It has no checksums, so damage to its data cannot be ruled out.',
  'weights-only': 'It holds no optimizer state, so training from it starts with a fresh optimizer.',
};

interface Props {
  item: Item;
  folder: FolderReport;
  fixes: Fix[];
}

function Facts({ item }: { item: Item }): ReactNode {
  const count = (value: number | undefined): ReactNode => value !== undefined && formatNumber(value);
  const facts: [string, ReactNode][] = [
    ['Size', item.size !== undefined && formatBytes(item.size)],
    ['Modified', item.modified && <Age time={item.modified} />],
    ['Format', item.format],
    ['Step', count(item.step)],
    ['Epoch', count(item.epoch)],
    [printable(lossKeyOf(item)), item.nonFiniteLoss ?? item.loss?.toPrecision(4)],
    ['Tensors', count(item.tensors)],
    ['Infinite values', count(item.infinities)],
    ['Passed', item.check && `the ${item.check} check`],
    ['Every byte read', item.verified && <Age time={item.verified} />],
  ];
  return (
    <dl>
      {facts
        .filter(([, value]) => Boolean(value))
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

function Tools({ item: { path, check, format, can } }: { item: Item }): ReactNode {
  const root = useStore(rootOf);
  const isRemote = useStore(({ snapshot: { place } }) => place.phase === 'open' && place.host !== undefined);
  const link = (label: string, act: () => unknown): ReactNode => (
    <button className="link" onClick={() => void act()}>
      {label}
    </button>
  );
  return (
    <p className="links">
      {check && format && link('Read every byte', () => deepCheck({ items: [path] }))}
      {check && can?.includes('values') && link('Look for NaN', () => deepCheck({ items: [path], values: true }))}
      {link('Copy path', () => copy(`${root}/${path}`, 'the path'))}
      {bridge.kind === 'desktop' && !isRemote && link('Show in file manager', () => ask('reveal', { item: path }))}
    </p>
  );
}

export function Details({ item, folder, fixes }: Props): ReactNode {
  const root = useStore(rootOf);
  const [tab, setTab] = useState<(typeof TABS)[number]>('Evidence');
  const [askedToVerify, setAskedToVerify] = useState(false);
  const canInspect = item.can?.includes('inspect') === true && item.status !== 'writing';
  const isFolder = item.format === 'folder';
  const isDamaged = item.check === undefined && canInspect && !isFolder;
  const canExport =
    item.check !== undefined && ['torch', 'torch-legacy', 'safetensors', 'folder'].includes(item.format ?? '');
  // A folder has no map of its bytes, so it is read only for its contents.
  const isWanted = canInspect && (tab === 'Contents' || (tab === 'Evidence' && !isFolder));
  const verify = askedToVerify || (isDamaged && (item.size ?? 0) <= READ_UNASKED_BYTES);
  const answer = useAnswer(
    'inspect',
    isWanted ? { item: item.path, verify } : undefined,
    `${item.modified} ${item.size}`,
  );
  const inspection = answer?.ok ? answer.value : undefined;
  const relatives = useMemo(
    () => (tab === 'Compare' ? relativesOf(item, folder.items) : []),
    [tab, item, folder.items],
  );
  return (
    <div className="details" tabIndex={-1} data-keeps-focus>
      <header>
        <h2>{titleOf(baseName(item.path), root)}</h2>
        <button className="plain" aria-label="Close the details" onClick={() => setState({ current: undefined })}>
          <X size={15} aria-hidden />
        </button>
      </header>
      <StatusLabel status={item.status} />
      <p>{printable(item.reason)}</p>
      {item.evidence && (
        <p>
          <Basis basis={item.evidence.basis} />{' '}
          {!item.reason.includes(item.evidence.why) && <span className="muted">{printable(item.evidence.why)}</span>}
        </p>
      )}
      {item.warnings.map(
        (warning) =>
          WARNINGS[warning] && (
            <p key={warning} className="muted">
              {WARNINGS[warning]}
            </p>
          ),
      )}
      {item.refusedClasses && (
        <p className="muted">{printable(describeRefusedClasses(item.refusedClasses, Infinity))}</p>
      )}
      {item.onTape && (
        <div className="offer">
          <p>A recall can take minutes, and brings the whole file back to disk.</p>
          <button onClick={() => void ask('recall', { item: item.path })}>Recall and check</button>
        </div>
      )}
      {fixes.map((fix) => (
        <div key={fix.id} className="offer">
          <FixSummary fix={fix} />
          <FixButton fixes={[fix]} />
        </div>
      ))}
      {isDamaged && item.can?.includes('salvage') && <Salvage item={item} />}
      {canInspect && (
        <div className="tabs">
          {TABS.filter((name) => name !== 'Export' || canExport).map((name) => (
            <button key={name} className="plain" aria-pressed={name === tab} onClick={() => setTab(name)}>
              {name}
            </button>
          ))}
        </div>
      )}
      {isWanted && !inspection && (
        <p className="muted">{answer?.ok === false ? printable(answer.message) : 'Reading…'}</p>
      )}
      {tab === 'Evidence' && (
        <>
          {inspection && (
            <ByteMap inspection={inspection} onVerify={isDamaged ? () => setAskedToVerify(true) : undefined} />
          )}
          <RankGrid item={item} folder={folder} />
          {item.loaderError && (
            <section>
              <h3>The loader will say</h3>
              <pre>{printable(item.loaderError)}</pre>
            </section>
          )}
          <Facts item={item} />
          <Tools item={item} />
        </>
      )}
      {tab === 'Contents' && inspection && <Contents inspection={inspection} />}
      {tab === 'Compare' && <Comparison item={item} relatives={relatives} />}
      {tab === 'Export' && canExport && <Export item={item} />}
    </div>
  );
}
