import { useState } from 'react';
import { useStore } from '../state/store';

/** A text that changes whenever the reports or the trash do. */
export function useFilesVersion(): string {
  const folders = useStore(({ snapshot }) => snapshot.folders);
  const trash = useStore(({ snapshot }) => snapshot.trash);
  const [seen, setSeen] = useState({ folders, trash, count: 0 });
  if (seen.folders !== folders || seen.trash !== trash) setSeen({ folders, trash, count: seen.count + 1 });
  return String(seen.count);
}
