import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Server } from 'node:http';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { streamSSE } from 'hono/streaming';
import { Failure } from '../../app/model/failure';
import { loadPageFiles, SECURITY_HEADERS } from '../page-files';
import type { Workspace } from '../workspace';

export const LOOPBACK = '127.0.0.1';
/** Any port, since `ssh -L` may forward from another. Any other name is a page that has rebound its DNS to us. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const LARGEST_REQUEST_BYTES = 2 ** 23;

export interface Serving {
  url: string;
  port: number;
  close: () => void;
}

function createApp(workspace: Workspace, token: string): Hono {
  const pageFile = loadPageFiles();
  const isToken = (text: string): boolean =>
    Buffer.byteLength(text) === token.length && timingSafeEqual(Buffer.from(text), Buffer.from(token));

  const app = new Hono();
  app.use(async (context, next) => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) context.header(name, value);
    const [host = '', origin] = [context.req.header('Host'), context.req.header('Origin')];
    if (!LOCAL_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`)) {
      return context.text('This server answers only its own page.', 403);
    }
    // In the path and not in a cookie, which a browser would also send to other users' ports.
    if (!isToken(context.req.path.split('/')[1] ?? '')) {
      return context.text('Open the whole address that "ckpt-triage serve" printed, token included.', 403);
    }
    return next();
  });
  app.get('/:token/events', (context) =>
    streamSSE(context, async (stream) => {
      const unsubscribe = workspace.subscribe((update) => void stream.writeSSE({ data: JSON.stringify(update) }));
      await new Promise<void>((resolve) => stream.onAbort(resolve));
      unsubscribe();
    }),
  );
  app.post('/:token/api/:method', bodyLimit({ maxSize: LARGEST_REQUEST_BYTES }), async (context) => {
    const isJson = context.req.header('Content-Type')?.startsWith('application/json');
    const args: unknown = isJson ? await context.req.json().catch(() => undefined) : undefined;
    if (args === undefined) return context.json({ ok: false, message: 'The request is not JSON.' }, 400);
    return context.json(await workspace.request(context.req.param('method'), args));
  });
  app.get('/:token', (context) => context.redirect(`/${token}/`));
  app.get('/:token/', () => pageFile(''));
  app.get('/:token/:file', (context) => pageFile(context.req.param('file')));
  return app;
}

/** Serves the page on loopback, to whoever has the token. A login node's other users can reach the port too. */
export function startServer(workspace: Workspace, port: number): Promise<Serving> {
  const token = randomBytes(24).toString('base64url');
  return new Promise((resolve, reject) => {
    const server = serve({ fetch: createApp(workspace, token).fetch, hostname: LOOPBACK, port }, (address) =>
      resolve({
        url: `http://${LOOPBACK}:${address.port}/${token}/`,
        port: address.port,
        close: () => server.close().closeAllConnections(),
      }),
    ) as Server;
    server.on('error', ({ code, message }: NodeJS.ErrnoException) => {
      const cause = code === 'EADDRINUSE' ? 'it is in use' : code === 'EACCES' ? 'permission denied' : message;
      reject(new Failure(`Cannot listen on port ${port}: ${cause}. Choose another with --port.`));
    });
  });
}
