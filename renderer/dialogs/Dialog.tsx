import { X } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { setState } from '../state/store';

export const closeDialog = (): void => setState({ dialog: undefined, question: undefined });

interface Props {
  title: string;
  children: ReactNode;
  onClose?: () => void;
}

/** The browser's own modal, which traps the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, children, onClose = closeDialog }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('[data-first-focus]')?.focus();
    return () => before?.focus();
  }, []);
  // `close` comes a moment after Escape, and would shut a dialog that the next key has opened. `cancel` comes at once.
  return (
    <dialog ref={dialog} aria-label={title} onCancel={onClose} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <button className="plain close" aria-label="Close" onClick={onClose}>
        <X size={16} aria-hidden />
      </button>
    </dialog>
  );
}
