import { Check, Minus } from 'lucide-react';
import { Fragment, useState, type ReactNode } from 'react';
import { groupBy, sumOf } from '../../app/model/collections';
import { COMPONENTS, type Inspection, type TensorFacts } from '../../app/model/results/inspection';
import { printable } from '../../app/text/printable';
import { countOf, formatBytes, formatNumber } from '../../app/text/wording';
import { describeShape } from '../model/comparison';
import { STATE_NAMES } from './ByteMap';

const MOST_LISTED = 200;

function Leaf({ name, tensor }: { name: string; tensor: TensorFacts }): ReactNode {
  return (
    <li className="leaf">
      <span>{printable(name)}</span>
      <span className="muted">
        {printable(describeShape(tensor))} · {formatBytes(tensor.bytes)}{' '}
        {tensor.state !== 'whole' && <span className="bad">{STATE_NAMES[tensor.state]}</span>}
      </span>
    </li>
  );
}

function Branch({ name, tensors, depth }: { name: string; tensors: TensorFacts[]; depth: number }): ReactNode {
  const [open, setOpen] = useState(false);
  const lost = tensors.filter(({ state }) => state !== 'whole').length;
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          {printable(name)}{' '}
          <span className="muted">
            {countOf(tensors.length, 'tensor')} · {formatBytes(sumOf(tensors, ({ bytes }) => bytes))}
          </span>{' '}
          {lost > 0 && <span className="bad">{formatNumber(lost)} lost</span>}
        </summary>
        {open && <Tree tensors={tensors} depth={depth + 1} />}
      </details>
    </li>
  );
}

/** With no depth, a flat list of whole names. */
function Tree({ tensors, depth }: { tensors: TensorFacts[]; depth?: number }): ReactNode {
  const groups = [...groupBy(tensors, ({ name }) => (depth === undefined ? name : (name.split('.')[depth] ?? '')))];
  return (
    <ul className="tree">
      {groups
        .slice(0, MOST_LISTED)
        .map(([name, own]) =>
          own[0] && (own.length === 1 || depth === undefined) ? (
            <Leaf key={name} name={own[0].name.split('.').slice(depth).join('.')} tensor={own[0]} />
          ) : (
            <Branch key={name} name={name} tensors={own} depth={depth ?? 0} />
          ),
        )}
      {groups.length > MOST_LISTED && (
        <li className="muted">And {formatNumber(groups.length - MOST_LISTED)} more. Search to find one.</li>
      )}
    </ul>
  );
}

export function Contents({ inspection: { holds, scalars, tensors } }: { inspection: Inspection }): ReactNode {
  const [search, setSearch] = useState('');
  const matches = (name: string): boolean => name.toLowerCase().includes(search.toLowerCase());
  const found = tensors.filter(({ name }) => matches(name));
  return (
    <>
      <ul className="holds">
        {COMPONENTS.map((name) => (
          <li key={name} className={holds.includes(name) ? undefined : 'muted'}>
            {holds.includes(name) ? <Check size={14} className="good" aria-hidden /> : <Minus size={14} aria-hidden />}
            {holds.includes(name) ? name : `no ${name}`}
          </li>
        ))}
      </ul>
      <input
        type="search"
        placeholder="Search tensors and values"
        aria-label="Search tensors and values"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <section>
        <h3>{countOf(found.length, 'tensor')}</h3>
        <Tree tensors={found} depth={search ? undefined : 0} />
      </section>
      <dl className="scalars">
        {scalars
          .filter(([name]) => matches(name))
          .map(([name, value], index) => (
            <Fragment key={index}>
              <dt>{printable(name)}</dt>
              <dd>{printable(value)}</dd>
            </Fragment>
          ))}
      </dl>
    </>
  );
}
