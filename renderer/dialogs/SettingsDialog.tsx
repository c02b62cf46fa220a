import type { ReactNode } from 'react';
import { LONGEST_QUIET_SECONDS, THEMES, type Preferences } from '../../app/model/protocol/preferences';
import { prefer } from '../state/actions';
import { useStore } from '../state/store';
import { closeDialog, Dialog } from './Dialog';

const WATCHING: Record<Preferences['watchMode'], string> = {
  auto: 'Automatic',
  events: "The system's events",
  poll: 'Polling',
};

function submit(form: FormData): void {
  const text = (name: string): string => form.get(name) as string;
  const notifications = form.has('notifications');
  // A browser asks only in answer to a click.
  if (notifications && window.Notification?.permission === 'default') void Notification.requestPermission();
  prefer({
    quietSeconds: Math.round(Number(text('quiet')) * 60),
    watchMode: text('watchMode') as Preferences['watchMode'],
    theme: text('theme') as Preferences['theme'],
    excludes: text('excludes')
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean),
    notifications,
  });
  closeDialog();
}

export function SettingsDialog(): ReactNode {
  const now = useStore(({ snapshot }) => snapshot.preferences);
  const isBusy = useStore(({ snapshot: { activity } }) => activity !== null && activity.task !== 'scan');
  return (
    <Dialog title="Settings">
      <form className="stack" action={submit}>
        <label>
          Quiet period, in minutes
          <input
            name="quiet"
            type="number"
            min={0}
            max={LONGEST_QUIET_SECONDS / 60}
            step="any"
            required
            defaultValue={now.quietSeconds / 60}
          />
          <small>A save that changed more recently may still be under way, and is left alone.</small>
        </label>
        <label>
          Notice changes by
          <select name="watchMode" defaultValue={now.watchMode}>
            {Object.entries(WATCHING).map(([mode, label]) => (
              <option key={mode} value={mode}>
                {label}
              </option>
            ))}
          </select>
          <small>Automatic polls a shared mount, where other machines raise no events.</small>
        </label>
        <label>
          Exclude
          <textarea name="excludes" rows={3} spellCheck={false} defaultValue={now.excludes.join('\n')} />
          <small>One pattern a line, such as wandb or data/**.</small>
        </label>
        <label>
          Theme
          <select name="theme" defaultValue={now.theme}>
            {THEMES.map((theme) => (
              <option key={theme}>{theme}</option>
            ))}
          </select>
        </label>
        <label className="tick">
          <input name="notifications" type="checkbox" defaultChecked={now.notifications} />
          Notify me when a watched run gets a new problem
        </label>
        {isBusy && <small>A new quiet period or exclusion takes effect when the task under way has ended.</small>}
        <div className="buttons">
          <button type="button" onClick={closeDialog}>
            Cancel
          </button>
          <button className="primary">Save</button>
        </div>
      </form>
    </Dialog>
  );
}
