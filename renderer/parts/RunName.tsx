import type { ReactNode } from 'react';
import type { FolderReport } from '../../app/model/report';
import { partNames, type NamePart } from '../model/name-parts';
import { nameOf } from '../model/runs';
import { rootOf, useStore, type State } from '../state/store';
import { Name } from './Name';

const parted = new WeakMap<ReadonlyMap<string, FolderReport>, Map<string, NamePart[]>>();

/** Of each run's whole name, and of its last folder. */
function partsOfRuns(state: State): Map<string, NamePart[]> {
  const { folders } = state.snapshot;
  let parts = parted.get(folders);
  if (!parts) {
    const names = [...folders.keys()].map((path) => nameOf(path, folders, rootOf(state)));
    parts = new Map([...partNames(names.map((name) => name.split('/').at(-1) ?? '')), ...partNames(names)]);
    parted.set(folders, parts);
  }
  return parts;
}

/** A run's name, which gives way where the other runs of its sweep have the same words. */
export function RunName({ name }: { name: string }): ReactNode {
  const parts = useStore(partsOfRuns).get(name);
  if (!parts?.some(({ tells }) => !tells)) return <Name text={name} />;
  return (
    <span className="name" title={name}>
      {parts.map(({ text, tells }, index) => (
        <span key={index} className={tells ? 'clip tells' : 'clip shared'} aria-hidden data-text={text} />
      ))}
      <span className="whole-name">{name}</span>
    </span>
  );
}
