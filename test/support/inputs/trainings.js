/** Makes up trainings, and writes their saves as `torch.save` does, so that a test knows which save continues which. */
import { crc32 } from 'node:zlib';
import { layOutZip } from '../../../app/formats/torch/write/zip-writer';

class Tensor {
  constructor(shape, valueAt) {
    const length = shape.reduce((count, size) => count * size, 1);
    Object.assign(this, { shape, values: Float32Array.from({ length }, (_, at) => valueAt(at)) });
  }
}

export const tensor = (shape, valueAt = Math.sin) => new Tensor(shape, valueAt);

/** The bytes of a file that holds nested objects, arrays, text, numbers and tensors. */
export function torchFile(root) {
  const storages = [];
  const binary = (array) => Buffer.from(array.buffer);
  const number = (value) =>
    Number.isInteger(value)
      ? `J${binary(Int32Array.of(value)).toString('latin1')}`
      : `G${binary(Float64Array.of(value)).reverse().toString('latin1')}`;
  const text = (value) => `X${number(value.length).slice(1)}${value}`;
  const tuple = (numbers) => `(${numbers.map(number).join('')}t`;
  const pickle = (value) => {
    if (typeof value === 'number') return number(value);
    if (typeof value === 'string') return text(value);
    if (Array.isArray(value)) return `](${value.map(pickle).join('')}e`;
    if (!(value instanceof Tensor)) {
      const items = Object.entries(value).map(([key, one]) => pickle(/^\d+$/.test(key) ? +key : key) + pickle(one));
      return `}(${items.join('')}u`;
    }
    const { shape, values } = value;
    const key = String(storages.push(binary(values)) - 1);
    const strides = shape.map((_, at) => shape.slice(at + 1).reduce((count, size) => count * size, 1));
    const storage = `(${text('storage')}ctorch\nFloatStorage\n${text(key)}${text('cpu')}${number(values.length)}tQ`;
    return `ctorch._utils\n_rebuild_tensor_v2\n(${storage}K\0${tuple(shape)}${tuple(strides)}\x89ccollections\nOrderedDict\n)RtR`;
  };
  const data = Buffer.from(`\x80\x02${pickle(root)}.`, 'latin1');
  const records = [
    ['data.pkl', data],
    ...storages.map((bytes, key) => [`data/${key}`, bytes]),
    ['version', Buffer.from('3\n')],
  ];
  return Buffer.concat(
    layOutZip(records.map(([name, content]) => ({ name: `archive/${name}`, content, crc: crc32(content) }))),
  );
}

/** A number from -1 to 1 that depends on nothing but its arguments. */
const noise = (...keys) => (Math.sin(crc32(keys.join()) / 7) * 43758.5453) % 1;

/**
 * A training whose weights drift away from where they began. Those of one `base` begin alike, as fine-tunings do, and
 * those of one `width` are one network.
 */
export function training({ seed = 0, base = seed, width = 12, layer = 'layers' } = {}) {
  const shapes = {
    [`${layer}.0.weight`]: [width, 24],
    [`${layer}.0.bias`]: [width],
    [`${layer}.1.weight`]: [16, width],
  };
  const each = (make) => Object.entries(shapes).map(make);
  const network = (step) => {
    const valueAt = (name, at) =>
      noise('start', base, name, at) +
      (Math.sqrt(step) * noise('drift', seed, name, at) + noise(step, seed, at) / 2) / 200;
    return Object.fromEntries(each(([name, shape]) => [name, tensor(shape, (at) => valueAt(name, at))]));
  };
  const adam = (step) => ({
    state: {
      ...each(([, shape]) => ({ step: tensor([], () => step), exp_avg: tensor(shape), exp_avg_sq: tensor(shape) })),
    },
    param_groups: [{ lr: 0.001, params: [0, 1, 2] }],
  });
  return {
    network,
    adam,
    /** With no counter. */
    weights: (step) => torchFile(network(step)),
    optimizer: (step) => torchFile(adam(step)),
    /** With no counter but the optimizer's own, as DiT saves. */
    uncounted: (step) => torchFile({ model: network(step), opt: adam(step) }),
    full: (step, more) => torchFile({ step, model: network(step), optimizer: adam(step), ...more }),
  };
}

/** The files of the saves at these steps, with `#` in the name standing for the step. */
export const savesAt = (name, bytesAt, steps = [100, 200, 300]) =>
  Object.fromEntries(steps.map((step) => [name.replaceAll('#', step), bytesAt(step)]));

/** Every hundredth step up to `last`. */
export const stepsTo = (last, first = 100) =>
  Array.from({ length: (last - first) / 100 + 1 }, (_, index) => first + 100 * index);

/** A network with every value multiplied. */
export const scaled = (network, factor) =>
  Object.fromEntries(
    Object.entries(network).map(([name, { shape, values }]) => [name, tensor(shape, (at) => factor * values[at])]),
  );

/** A network's state as a wrapper saves it. */
export const wrapped = (network, prefix) =>
  Object.fromEntries(Object.entries(network).map(([name, one]) => [prefix + name, one]));
