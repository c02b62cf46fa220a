import { z } from 'zod';

/** The arguments of a command. One with `help` is a flag of the command line too, named after its key. */

export interface FlagWords {
  help: string;
  /** What its value is called. A switch has none. */
  value?: string;
  /** Reads the text that was typed, where that is not the value itself or a plain number. It may throw a `Failure`. */
  parse?: (text: string) => unknown;
  /** The keys of the flags that it cannot go with. */
  conflicts?: string[];
}

export const FLAG_WORDS = new WeakMap<z.ZodType, FlagWords>();

function worded<Schema extends z.ZodType>(schema: Schema, words: FlagWords): Schema {
  FLAG_WORDS.set(schema, words);
  return schema;
}

type More = Pick<FlagWords, 'parse' | 'conflicts'>;

export const toggle = (help: string, more?: More): z.ZodOptional<z.ZodBoolean> =>
  worded(z.boolean().optional(), { help, ...more });

/** It is on unless `--no-…` is given. */
export const untoggle = (help: string): z.ZodDefault<z.ZodBoolean> => worded(z.boolean().default(true), { help });

/** A flag with a value. An array's may be repeated. */
export const valued = <Schema extends z.ZodType>(value: string, schema: Schema, help: string, more?: More): Schema =>
  worded(schema.clone(), { value, help, ...more });

export const id = z.string().max(200);

export const path = z
  .string()
  .max(32_768)
  .refine((text) => !text.includes('\0'));

/** An unset shell variable must not mean the current folder. */
export const filled = path.min(1, 'It is empty.');

export function numberBetween(least: number, most: number, whole = false): z.ZodNumber {
  const error = `Give a ${whole ? 'whole ' : ''}number from ${least}${most < Infinity ? ` to ${most}` : ' up'}.`;
  return z
    .number(error)
    .refine((value) => value >= least && value <= most && (!whole || Number.isInteger(value)), error);
}

export const fromOneUp = numberBetween(1, Infinity, true);

/** An argument that only our own hosts send, so that nothing need check it. */
export const trusted = <T>(): z.ZodType<T, T> => z.custom<T>();
