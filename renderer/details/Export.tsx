import { FileOutput } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { baseName, EXPORTS_FOLDER } from '../../app/model/files/paths';
import type { Item } from '../../app/model/report';
import { nameForExport } from '../../app/text/contents';
import { ChangeButton } from '../parts/ChangeButton';
import { exportBeside } from '../state/export';
import { rootOf, useStore } from '../state/store';

const EXTENSIONS = ['.pt', '.safetensors'];

function Field({
  label,
  value,
  onChange,
  example,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
  example?: string;
}): ReactNode {
  return (
    <label>
      {label}
      <input value={value} placeholder={example} spellCheck={false} onChange={({ target }) => onChange(target.value)} />
    </label>
  );
}

export function Export({ item: { path, format, partOf } }: { item: Item }): ReactNode {
  const root = useStore(rootOf);
  const isFolder = format === 'folder';
  const [weights, setWeights] = useState(true);
  const [extension, setExtension] = useState(format === 'torch' ? '.pt' : '.safetensors');
  const [[old, setOld], [text, setText], [drop, setDrop]] = [useState(''), useState(''), useState('')];
  const [typed, setTyped] = useState<string>();
  const save = baseName((partOf ?? path) === '.' ? root : (partOf ?? path));
  const name = typed ?? nameForExport(save, { isFolder: isFolder || partOf !== undefined, weights, extension });
  const isName = /^[^/\\]+$/.test(name);
  const request = {
    item: path,
    name,
    weights,
    rename: old || text ? [`${old}=${text}`] : [],
    drop: drop.split(/\s+/).filter(Boolean),
  };
  return (
    <div className="export" role="group" aria-label="Export">
      <p className="muted">
        Copies its tensors, bit for bit, to a new file in the run's {EXPORTS_FOLDER} folder. Nothing is overwritten.
      </p>
      <label className="check">
        <input
          type="checkbox"
          checked={weights}
          disabled={isFolder}
          onChange={({ target }) => setWeights(target.checked)}
        />
        Only the weights, as a bare state dict
      </label>
      <Field label="In the keys, replace" value={old} onChange={setOld} example="such as module." />
      <Field label="with" value={text} onChange={setText} example="nothing" />
      <Field label="Leave out" value={drop} onChange={setDrop} example="such as head.*" />
      <label>
        Format
        <select
          value={extension}
          onChange={({ target: { value } }) => {
            setExtension(value);
            setTyped(typed?.replace(/(\.\w+)?$/, value));
          }}
        >
          {EXTENSIONS.map((one) => (
            <option key={one}>{one}</option>
          ))}
        </select>
      </label>
      <Field label="Name" value={name} onChange={setTyped} />
      {isName ? (
        <ChangeButton className="primary" onPress={async () => void (await exportBeside(request))}>
          <FileOutput size={14} aria-hidden /> Write the new file
        </ChangeButton>
      ) : (
        <p className="bad">Give a file's name, with no folder.</p>
      )}
    </div>
  );
}
