import type { Answer, Bridge, Result, Update } from '../../app/model/protocol/api';

declare global {
  interface Window {
    /** Set by the desktop app's preload. */
    ckptTriage?: Bridge;
  }
}

const UNREACHABLE = 'The server does not answer. It may have been stopped, or the SSH tunnel may have closed.';

/** The addresses are relative, so each carries the token that the page's own does. */
const overHttp: Bridge = {
  kind: 'browser',
  async request(method, args) {
    try {
      const headers = { 'Content-Type': 'application/json' };
      const response = await fetch(`api/${method}`, { method: 'POST', headers, body: JSON.stringify(args) });
      return (await response.json()) as Answer<Result<typeof method>>;
    } catch {
      return { ok: false, message: UNREACHABLE, isOutage: true, isUnsent: true };
    }
  },
  subscribe(onUpdate) {
    const events = new EventSource('events');
    events.onmessage = ({ data }: MessageEvent<string>) => onUpdate(JSON.parse(data) as Update);
    // It connects again by itself, and is then told everything.
    events.onerror = () => onUpdate({ trouble: UNREACHABLE, activity: null });
  },
};

export const bridge = window.ckptTriage ?? overHttp;
