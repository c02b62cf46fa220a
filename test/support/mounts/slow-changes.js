/** Preloaded into a real process, whose every change to the file system then takes a while, as on a slow mount. */
import { setTimeout as sleep } from 'node:timers/promises';
import { interceptChanges } from '../intercept.js';

interceptChanges((_name, _args, proceed) => sleep(5).then(proceed));
