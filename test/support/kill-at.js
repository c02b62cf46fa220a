/** Preloaded into a real process, which then sends itself SIGKILL just before its Nth change to the file system. */
import { interceptChanges } from './intercept.js';

let left = Number(process.env.KILL_AT);
interceptChanges((_name, _args, proceed) => {
  if (--left === 0) process.kill(process.pid, 'SIGKILL');
  return proceed();
});
