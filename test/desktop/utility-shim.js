/** Gives a forked process the port of an Electron utility process, which wraps each message in an event. */
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  process.parentPort = {
    postMessage: (message) => process.send(message),
    on: (_name, listener) => process.on('message', (data) => listener({ data, ports: [] })),
  };
}
