import { useMemo, useState, type ReactNode } from 'react';
import { printableJson } from '../../app/text/printable';
import { asMarkdown } from '../../app/text/reports/markdown';
import { copy } from '../state/actions';
import { useAnswer } from '../state/requests';
import { closeDialog, Dialog } from './Dialog';

const FORMATS = {
  Markdown: { write: asMarkdown, extension: 'md' },
  JSON: { write: printableJson, extension: 'json' },
};
const PREVIEW_CHARACTERS = 20_000;

function save(text: string, name: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'text/plain' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function ReportDialog(): ReactNode {
  const [format, setFormat] = useState<keyof typeof FORMATS>('Markdown');
  const answer = useAnswer('report', {});
  const text = useMemo(() => (answer?.ok ? FORMATS[format].write(answer.value) : ''), [answer, format]);
  const day = answer?.ok && answer.value.time?.slice(0, 10);
  return (
    <Dialog title="Report">
      <div className="tabs">
        {(['Markdown', 'JSON'] as const).map((name) => (
          <button key={name} className="plain" aria-pressed={name === format} onClick={() => setFormat(name)}>
            {name}
          </button>
        ))}
      </div>
      <textarea
        aria-label="Preview"
        readOnly
        rows={16}
        value={answer?.ok === false ? answer.message : text.slice(0, PREVIEW_CHARACTERS)}
      />
      <div className="buttons">
        <button
          disabled={!text}
          onClick={() => save(text, `checkpoint-report${day ? `-${day}` : ''}.${FORMATS[format].extension}`)}
        >
          Save…
        </button>
        <button className="primary" disabled={!text} onClick={() => void copy(text, 'the report').then(closeDialog)}>
          Copy
        </button>
      </div>
    </Dialog>
  );
}
