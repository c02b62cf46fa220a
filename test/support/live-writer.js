/** `live-writer.js PROTOCOL FOLDER`: saves slowly, again and again, and exits 1 if anything of its own is disturbed. */
import assert from 'node:assert';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { filesOf, fixture, step } from './fixtures.js';

const [protocol, root] = process.argv.slice(2);
process.chdir(root);
const written = new Map();

async function write(name, bytes) {
  fs.mkdirSync(path.dirname(name), { recursive: true });
  const file = fs.openSync(name, 'w');
  for (const part of [bytes.subarray(0, bytes.length >> 1), bytes.subarray(bytes.length >> 1)]) {
    await sleep(8);
    fs.writeSync(file, part);
  }
  fs.closeSync(file);
  written.set(name, bytes);
  await sleep(8);
}

async function rename(from, to) {
  fs.renameSync(from, to);
  written.set(to, written.get(from)).delete(from);
  await sleep(8);
}

async function writeThenRename(name, bytes, ending = `.tmp.${process.pid}`) {
  await write(name + ending, bytes);
  await rename(name + ending, name);
}

async function writeFolder(from, to, last, ending) {
  const { [`${to}/${last}`]: commit, ...rest } = filesOf(from, to);
  for (const [name, bytes] of Object.entries(rest)) await write(name, bytes);
  await (ending ? writeThenRename(`${to}/${last}`, commit, ending) : write(`${to}/${last}`, commit));
}

const PROTOCOLS = {
  async 'temp-rename'(number) {
    await writeThenRename(`step_${number}.pt`, step(200));
    await writeThenRename('latest_checkpoint.txt', Buffer.from(`step_${number}.pt`));
  },
  async 'bak-rotation'() {
    assert(!fs.existsSync('model.pt.bak'));
    const rotates = fs.existsSync('model.pt');
    if (rotates) await rename('model.pt', 'model.pt.bak');
    await write('model.pt', step(200));
    if (rotates) fs.unlinkSync('model.pt.bak');
    written.delete('model.pt.bak');
  },
  async 'in-place'(number) {
    await write(`step_${number}.pt`, step(200));
    await write('last.pt', step(200));
  },
  distributed: (number) => writeFolder('dcp/step_200', `step_${number}`, '.metadata', '.tmp'),
  trainer: (number) => writeFolder('trainer/checkpoint-20', `checkpoint-${number}`, 'trainer_state.json'),
  async 'pointer-first'(number) {
    await write('latest', Buffer.from(`global_step${number}`));
    await writeFolder('deepspeed/global_step200', `global_step${number}`, 'zero_pp_rank_1_mp_rank_00_optim_states.pt');
  },
  async 'shard-cache'() {
    for (const [name, bytes] of Object.entries(filesOf('cache')).reverse()) await writeThenRename(name, bytes, '.tmp');
  },
  rendezvous: () => write('store', fixture('rendezvous')),
};

for (let number = 1000, end = Date.now() + 1500; Date.now() < end; number += 100) {
  await PROTOCOLS[protocol](number);
  for (const [name, bytes] of written) assert(fs.readFileSync(name).equals(bytes), `${name} was changed`);
}
