import { useState, type ReactNode } from 'react';
import type { LoginPrompt as Prompt } from '../../app/model/protocol/api';
import { printable } from '../../app/text/printable';
import { ask } from '../state/requests';
import { Dialog } from './Dialog';

/** What ssh asks while it logs in, in its own words. The answer goes to ssh, and is not kept. */
export function LoginPrompt({ prompt: { id, host, text, kind, isRepeat } }: { prompt: Prompt }): ReactNode {
  const [typed, setTyped] = useState('');
  const reply = (answer?: string): void => void ask('answerPrompt', { id, answer });
  return (
    <Dialog title={`Log in to ${host}`} onClose={() => reply()}>
      <form
        className="login"
        onSubmit={(event) => {
          event.preventDefault();
          reply(typed);
        }}
      >
        {isRepeat && (
          <p className="bad" role="alert">
            That was not accepted. Try again.
          </p>
        )}
        <label>
          <span>{text.trim().split(/\r?\n/).map(printable).join('\n')}</span>
          {kind !== 'notice' && (
            <input
              type={kind === 'secret' ? 'password' : 'text'}
              autoComplete="off"
              spellCheck={false}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          )}
        </label>
        <div className="buttons">
          <button type="button" onClick={() => reply()}>
            Cancel
          </button>
          {kind !== 'notice' && <button className="primary">Continue</button>}
        </div>
      </form>
    </Dialog>
  );
}
