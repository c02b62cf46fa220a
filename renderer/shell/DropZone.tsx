import { useState, type DragEvent, type ReactNode } from 'react';
import { tell } from '../state/actions';
import { bridge } from '../state/bridge';
import { ask } from '../state/requests';

const holdsFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer.types.includes('Files');

/** The whole window takes a dropped folder. */
export function DropZone({ children }: { children: ReactNode }): ReactNode {
  const [isOver, setOver] = useState(false);
  const drop = (event: DragEvent): void => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    setOver(false);
    const [file] = event.dataTransfer.files;
    const path = file && bridge.pathOfFile?.(file);
    if (path) void ask('open', { path });
    else tell('The path of what was dropped cannot be known here. Use Open Folder.');
  };
  return (
    <div
      className={`app ${isOver ? 'dropping' : ''}`}
      onDragOver={(event) => {
        if (!holdsFiles(event)) return;
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={drop}
    >
      {children}
    </div>
  );
}
