import { Check, Minus } from 'lucide-react';
import { Fragment, useState, type ReactNode } from 'react';
import { groupBy, sumOf } from '../../app/model/collections';
import type { Part } from '../../app/model/facts';
import type { Inspection, TensorFacts } from '../../app/model/results/inspection';
import { describeLayout, formatScalar } from '../../app/text/contents';
import { printable } from '../../app/text/printable';
import { countOf, formatBytes, formatNumber } from '../../app/text/wording';
import { More } from '../parts/More';
import { STATE_NAMES } from './ByteMap';

const MOST_LISTED = 200;
const LONGEST_TIP = 2000;
const USUAL_PARTS: Part[] = ['weights', 'optimizer', 'scheduler', 'random state'];

function Leaf({ name, tensor }: { name: string; tensor: TensorFacts }): ReactNode {
  return (
    <li className="leaf">
      <span>{printable(name)}</span>
      <span className="muted">
        {printable(describeLayout(tensor))} · {formatBytes(tensor.bytes)}{' '}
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

export function Contents({
  inspection: { parts, scalars, tensors, omissions },
}: {
  inspection: Inspection;
}): ReactNode {
  const [search, setSearch] = useState('');
  const matches = (name: string): boolean => name.toLowerCase().includes(search.toLowerCase());
  const found = tensors.filter(({ name }) => matches(name));
  const values = scalars.filter(([name]) => matches(name));
  return (
    <>
      {omissions.map((text) => (
        <p key={text} className="warn">
          {printable(text)}
        </p>
      ))}
      <ul className="holds">
        {[...new Set([...USUAL_PARTS, ...parts])].map((name) => (
          <li key={name} className={parts.includes(name) ? undefined : 'muted'}>
            {parts.includes(name) ? <Check size={14} className="good" aria-hidden /> : <Minus size={14} aria-hidden />}
            {parts.includes(name) ? name : `no ${name}`}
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
      <section>
        <h3>{countOf(values.length, 'value')}</h3>
        <More rows={values}>
          {(shown) => (
            <dl className="scalars">
              {shown.map(([name, value], index) => (
                <Fragment key={index}>
                  <dt>{printable(name)}</dt>
                  <dd title={printable(formatScalar(value, true).slice(0, LONGEST_TIP))}>
                    {printable(formatScalar(value))}
                  </dd>
                </Fragment>
              ))}
            </dl>
          )}
        </More>
      </section>
    </>
  );
}
