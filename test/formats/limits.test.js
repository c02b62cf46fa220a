import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scan } from '../support/engine.js';
import { date, folder } from '../support/folders.js';

function headerOf(json, length = json.length) {
  const bytes = Buffer.from(`12345678${json}`);
  bytes.writeBigUInt64LE(BigInt(length));
  return bytes;
}

test('a safetensors header past a limit is unreadable, but one that its file cannot hold is corrupt', async () => {
  const root = folder({
    'nested/model.safetensors': headerOf(`{"a":${'['.repeat(100_001)}${']'.repeat(100_001)}}`),
    'long/model.safetensors': headerOf('{', 100_000_001),
    'wrong/model.safetensors': headerOf('{}', 100_000_001),
    'brackets/model.safetensors': headerOf(`{"__metadata__":{"note":"\\"${'['.repeat(100_001)}"}}`),
  });
  fs.truncateSync(path.join(root, 'long/model.safetensors'), 100_000_100);
  date(path.join(root, 'long/model.safetensors'), 86_400);
  expect((await scan(root)).problems).toEqual({
    'nested/model.safetensors': 'unreadable',
    'long/model.safetensors': 'unreadable',
    'wrong/model.safetensors': 'corrupt',
  });
});
