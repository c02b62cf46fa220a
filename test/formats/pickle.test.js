import { expect, test } from 'vitest';
import { readPickle } from '../../app/formats/pickle/read';
import { fieldOf, typeName } from '../../app/formats/pickle/values';
import { readTorchObject } from '../../app/formats/torch/object';
import { bufferSource } from '../../app/model/files/source';
import { fixture } from '../support/fixtures.js';

const parse = (text) => readPickle(bufferSource(Buffer.from(text, 'latin1')));

test.each([0, 1, 2, 3, 4, 5])('protocol %i keeps a big negative integer exact', async (protocol) => {
  const { value } = await readPickle(bufferSource(fixture(`model-protocol${protocol}.pkl`)));
  expect(fieldOf(value, 'seed')).toBe(-(2n ** 70n));
});

test("an object's attributes are read without its class", async () => {
  const { value } = await readTorchObject(bufferSource(fixture('odd.pt')));
  expect(fieldOf(value, 'seed')).toBe(2n ** 63n + 1n);
  expect(fieldOf(fieldOf(value, 'args'), 'name')).toBe('ünïcode');
});

test('a call stays a name and its arguments', async () => {
  const { value } = await parse("cos\nsystem\n(S'true'\ntR.");
  expect([typeName(value), value.args]).toEqual(['os.system', ['true']]);
});

test.each([
  ['an empty stack', '\x80\x02.'],
  ['an object that was never defined', '\x80\x02h\x05.'],
  ['an unknown opcode', '\x80\x02\xff.'],
  ['a key with no value', '\x80\x02}(K\x01u.'],
])('%s is invalid', async (_, text) => {
  expect((await parse(text)).outcome).toBe('invalid');
});

test('a length far past the end is a cut, and is not allocated', async () => {
  expect((await parse('\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7f.')).outcome).toBe('cut');
});

test('nesting past the limit is unreadable', async () => {
  expect((await parse('('.repeat(100_001))).finding).toMatchObject({
    verdict: 'unreadable',
    reason: expect.stringContaining('100,000 levels'),
  });
});

test.for([
  ['lists', ']'.repeat(100_001) + 'a'.repeat(100_000)],
  ['tuples', `N${'\x85'.repeat(100_001)}`],
  ['lists that are recalled', `]q\x00${'0]h\x00aq\x00'.repeat(100_000)}`],
])('so are %s nested past it with no mark, but as many side by side are not', async ([, text]) => {
  expect((await parse(`${text}.`)).finding.reason).toContain('100,000 levels');
  expect((await parse(`]${']a'.repeat(100_001)}.`)).outcome).toBe('whole');
});

test('each pickle has a budget of memory of its own', async () => {
  const dicts = (count) => parse(`](${'}'.repeat(count)}e.`);
  const readings = await Promise.all([dicts(1_700_000), dicts(4_000_000), dicts(1_700_000)]);
  expect(readings.map(({ outcome, finding }) => finding?.reason ?? outcome)).toEqual([
    'whole',
    'Not checked: its pickle is over the limit of 280 MB in memory.',
    'whole',
  ]);
});
