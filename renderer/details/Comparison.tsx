import { useMemo, useState, type ReactNode } from 'react';
import { folderOf, type Item } from '../../app/model/report';
import type { Comparison as Differences } from '../../app/model/results/inspection';
import { pathInside } from '../../app/model/files/paths';
import { describeLayout, foldNumbered, formatBoth, summariseComparison } from '../../app/text/contents';
import { printable } from '../../app/text/printable';
import { More } from '../parts/More';
import { useAnswer } from '../state/requests';

/** A longer name gets a line of its own. */
const LONG_NAME = 14;

type Row = [name: string, mine: string, theirs: string];

/** A setting that has changed must not be lost among the entries of a log, so numbered rows come last. */
function rowsOf({ scalars, reshaped, onlyInA, onlyInB }: Differences): Row[] {
  const rows = [
    ...scalars.map(({ name, a, b }): Row => [name, ...formatBoth(a, b)]),
    ...reshaped.map(({ name, a, b }): Row => [name, describeLayout(a), describeLayout(b)]),
    ...onlyInA.map((name): Row => [name, 'a tensor', 'absent']),
    ...onlyInB.map((name): Row => [name, 'absent', 'a tensor']),
  ];
  return foldNumbered(rows, ([name]) => name)
    .sort((a, b) => Number(a.rows.length > 1) - Number(b.rows.length > 1))
    .flatMap((group) => group.rows);
}

function Table({ differences }: { differences: Differences }): ReactNode {
  const rows = useMemo(() => rowsOf(differences), [differences]);
  return (
    <>
      <p>{printable(summariseComparison(differences).join(' '))}</p>
      <More rows={rows}>
        {(shown) =>
          shown.length > 0 && (
            <table className="comparison">
              <thead>
                <tr>
                  <td />
                  <th>This one (A)</th>
                  <th>The other (B)</th>
                </tr>
              </thead>
              <tbody>
                {shown.map(([name, mine, theirs], index) => (
                  <tr key={index} className={name.length > LONG_NAME ? 'long' : undefined}>
                    <th scope="row">{printable(name)}</th>
                    <td>{printable(mine)}</td>
                    <td>{printable(theirs)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          )
        }
      </More>
    </>
  );
}

export function Comparison({ item, relatives }: { item: Item; relatives: Item[] }): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const other = relatives.find(({ path }) => path === chosen) ?? relatives[0];
  const answer = useAnswer('compare', other && { a: item.path, b: other.path }, `${item.modified} ${other?.modified}`);
  if (!other) return <p className="muted">Its run has nothing to compare it with.</p>;
  return (
    <>
      <select aria-label="Compare with" value={other.path} onChange={({ target }) => setChosen(target.value)}>
        {relatives.map((one) => (
          <option key={one.path} value={one.path}>
            {printable(pathInside(folderOf(one), one.path))}
            {one.status !== 'healthy' && ` (${one.status})`}
          </option>
        ))}
      </select>
      {answer?.ok ? (
        <Table differences={answer.value} />
      ) : (
        <p className="muted">{answer ? printable(answer.message) : 'Comparing…'}</p>
      )}
    </>
  );
}
