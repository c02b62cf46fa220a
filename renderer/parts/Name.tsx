import type { ReactNode } from 'react';

const MOST_KEPT = 14;

/** A name that gives way in its middle, since the names of a sweep or of a run's saves differ at their ends. */
export function Name({ text }: { text: string }): ReactNode {
  const characters = [...text];
  const cut = characters.length - Math.min(MOST_KEPT, Math.floor(characters.length / 3));
  return (
    <span className="name" title={text}>
      <span className="clip" aria-hidden data-text={characters.slice(0, cut).join('')} />
      <span className="end" aria-hidden data-text={characters.slice(cut).join('')} />
      <span className="whole-name">{text}</span>
    </span>
  );
}
