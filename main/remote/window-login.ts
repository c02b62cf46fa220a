import type { Arguments, LoginPrompt, Update } from '../../app/model/protocol/api';
import { Askpass } from './askpass';
import type { Login } from './hosts';

/** Shows ssh's prompts in the window, and hands it the answers. */
export class WindowLogin {
  /** How many have been shown so far. */
  prompts = 0;
  private shown?: { prompt: LoginPrompt; askpass: Askpass; cancel: AbortController };

  constructor(private readonly publish: (update: Update) => void) {}

  readonly begin: Login = (host) => {
    const { publish } = this;
    const cancel = new AbortController();
    let lastText: string | undefined;
    const onPrompt = (asked: Pick<LoginPrompt, 'kind' | 'text'>): void => {
      // The window shows one prompt, so a login that is still waiting at another is given up.
      if (this.shown?.cancel !== cancel) this.shown?.cancel.abort();
      const isRepeat = asked.kind === 'secret' && asked.text === lastText;
      lastText = asked.text;
      this.shown = askpass && { prompt: { ...asked, host, isRepeat, id: ++this.prompts }, askpass, cancel };
      publish({ prompt: this.shown?.prompt });
    };
    // Windows has no `sh`, so logging in there takes a key or an agent.
    const askpass: Askpass | undefined = process.platform === 'win32' ? undefined : new Askpass(onPrompt);
    const withdraw = (): void => {
      if (this.shown?.cancel !== cancel) return;
      this.shown = undefined;
      publish({ prompt: null });
    };
    return {
      env: askpass?.env,
      signal: cancel.signal,
      onLogin: withdraw,
      onProgress: (connecting) => publish({ connecting }),
      finish() {
        withdraw();
        askpass?.close();
        publish({ connecting: null });
      },
    };
  };

  /** Without an answer, logging in is given up. */
  answer({ id, answer }: Arguments<'answerPrompt'>): void {
    const { shown } = this;
    if (shown?.prompt.id !== id) return;
    this.shown = undefined;
    this.publish({ prompt: null });
    if (answer === undefined) shown.cancel.abort();
    else if (shown.prompt.kind !== 'notice') shown.askpass.answer(answer);
  }
}
