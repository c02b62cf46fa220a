import { useState, type ReactNode } from 'react';
import type { Inspection } from '../../app/model/results/inspection';
import type { Item } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { formatBytes, formatNumber } from '../../app/text/wording';
import { differences } from '../model/comparison';
import { useAnswer } from '../state/requests';

const MOST_LISTED = 100;
/** A longer name gets a line of its own. */
const LONG_NAME = 40;

interface Props {
  item: Item;
  inspection: Inspection;
  relatives: Item[];
}

export function Comparison({ item, inspection, relatives }: Props): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const other = relatives.find(({ path }) => path === chosen) ?? relatives[0];
  const answer = useAnswer('inspect', other && { item: other.path }, other?.modified);
  if (!other) return <p className="muted">It has no backup, temp file or earlier save to be compared with.</p>;
  const rows = [
    { name: 'status', mine: item.status, theirs: other.status },
    { name: 'size', mine: formatBytes(item.size ?? 0), theirs: formatBytes(other.size ?? 0) },
    ...(answer?.ok ? differences(inspection, answer.value) : []),
  ];
  return (
    <>
      <select aria-label="Compare with" value={other.path} onChange={({ target }) => setChosen(target.value)}>
        {relatives.map(({ path }) => (
          <option key={path} value={path}>
            {printable(
              path
                .split('/')
                .slice(item.partOf ? -2 : -1)
                .join('/'),
            )}
          </option>
        ))}
      </select>
      <table className="comparison">
        <thead>
          <tr>
            <td />
            <th>This file</th>
            <th>The other</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MOST_LISTED).map(({ name, mine, theirs }, index) => (
            <tr key={index} className={name.length > LONG_NAME ? 'long' : undefined}>
              <th scope="row">{printable(name)}</th>
              <td>{printable(mine)}</td>
              <td>{printable(theirs)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p className="muted">
        {rows.length > MOST_LISTED && `And ${formatNumber(rows.length - MOST_LISTED)} more. `}
        {answer?.ok === false
          ? printable(answer.message)
          : "Only what differs is listed. Tensors' values are not compared."}
      </p>
    </>
  );
}
