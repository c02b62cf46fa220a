import type { Login } from '../remote/hosts';
import { showProgress, warn } from './terminal';

/** ssh asks on the terminal by itself. What it prints before that, such as a banner, is for a person and not for a log. */
export const loginOnTerminal: Login = () => {
  let isLoggedIn = false;
  return {
    onLogin: () => (isLoggedIn = true),
    onNotice: (line) => !isLoggedIn && process.stderr.isTTY && warn(line),
    onProgress: showProgress,
    finish: () => showProgress(undefined),
  };
};
