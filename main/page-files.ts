import fs from 'node:fs';
import nodePath from 'node:path';
import { RENDERER_FOLDER } from './built-files';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

export const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
};

/** Reads the page's files once, so that no request ever names a path on disk. */
export function loadPageFiles(): (name: string) => Response {
  const files = new Map(
    fs.readdirSync(RENDERER_FOLDER).map((name) => [name, fs.readFileSync(nodePath.join(RENDERER_FOLDER, name))]),
  );
  return (requested) => {
    const name = requested || 'index.html';
    const bytes = files.get(name);
    if (!bytes) return new Response('Not found', { status: 404, headers: SECURITY_HEADERS });
    const type = TYPES[nodePath.extname(name)] ?? 'application/octet-stream';
    return new Response(new Uint8Array(bytes), { headers: { ...SECURITY_HEADERS, 'Content-Type': type } });
  };
}
