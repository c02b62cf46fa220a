import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, PROJECT } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { start } from '../support/processes.js';
import { layOutExample } from './examples.js';

/** Holds the manual to what its commands print. With WRITE_MANUAL set, it writes their output into the manual. */

const PAGES = [
  ...['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'test/acceptance/README.md', 'test/rigs/README.md'],
  ...fs.readdirSync(path.join(PROJECT, 'docs')).map((name) => `docs/${name}`),
];
const BLOCK = /(<!-- example: ([\w-]+) -->\s+```console\n)(.*?)(?=```)/gs;
const readPage = (page) => fs.readFileSync(path.join(PROJECT, page), 'utf8');

/** One example's folder, in which its commands run one after the other. */
function shellIn(example) {
  const root = layOutExample(example);
  const bin = folder({ 'ckpt-triage': { link: CLI }, python: '#!/bin/sh\necho "(the job runs: python $*)"\n' });
  fs.chmodSync(path.join(bin, 'python'), 0o755);
  // A fix's id depends on inode numbers, so the manual shows a stand-in for each.
  const ids = [];
  const standIn = (index) => `${String(index + 1).repeat(4)}${'abcdef'[index].repeat(4)}`.repeat(2);
  return async (command) => {
    const line = ids.reduce((text, id, index) => text.replace(standIn(index), id), command);
    const { stdout } = await start('sh', ['-c', `exec 2>&1; ${line}`], {
      cwd: root,
      env: { PATH: `${bin}:${process.env.PATH}` },
    }).ended;
    return stdout
      .replaceAll(root, '/scratch')
      .replace(/\b[\da-f]{16}\b/g, (id) => standIn(ids.includes(id) ? ids.indexOf(id) : ids.push(id) - 1));
  };
}

async function withOutputs(text) {
  const [shells, outputs] = [new Map(), []];
  for (const [, , example, block] of text.matchAll(BLOCK)) {
    if (!shells.has(example)) shells.set(example, shellIn(example));
    const runs = [];
    for (const [, command] of block.matchAll(/^\$ (.*)/gm))
      runs.push(`$ ${command}\n${await shells.get(example)(command)}`);
    outputs.push(runs.join('\n'));
  }
  return text.replace(BLOCK, (_, opening) => opening + outputs.shift());
}

/** The room that a file takes depends on the file system. */
const withoutSizes = (text) => text.replace(/ +[\d.]+ [kM]B/g, ' SIZE');

test.for(PAGES.filter((page) => readPage(page).includes('```console')))(
  '%s shows what its commands print',
  async (page) => {
    const made = await withOutputs(readPage(page));
    if (process.env.WRITE_MANUAL) fs.writeFileSync(path.join(PROJECT, page), made);
    expect(withoutSizes(readPage(page))).toBe(withoutSizes(made));
    expect(made.match(BLOCK), 'each block names its example').toHaveLength(made.match(/```console/g).length);
  },
);

const anchorsOf = (text) =>
  [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.for(PAGES)('every link in %s leads somewhere', (page) => {
  const isBroken = (link) => {
    const [file, anchor] = link.split('#');
    const target = file ? path.join(path.dirname(page), file) : page;
    return !fs.existsSync(path.join(PROJECT, target)) || (anchor && !anchorsOf(readPage(target)).includes(anchor));
  };
  expect([...readPage(page).matchAll(/\]\(([^)]+)\)/g)].map(([, link]) => link).filter(isBroken)).toEqual([]);
});
