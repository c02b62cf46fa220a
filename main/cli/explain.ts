import { Failure } from '../../app/model/failure';
import { REPORT_SCHEMA } from '../../app/model/report';
import { printableJson } from '../../app/text/printable';
import type { ReadOptions } from '../window-options';
import { paint, paragraph, print } from './terminal';
import { check, withFolder } from './with-folder';

/** What went wrong is at the end of a log, and a log can be gigabytes. */
const LAST_CHARACTERS = 4_000_000;

async function readEndOfLog(): Promise<string> {
  let log = '';
  if (!process.stdin.isTTY) {
    for await (const chunk of process.stdin.setEncoding('utf8')) {
      log += chunk as string;
      if (log.length > 2 * LAST_CHARACTERS) log = log.slice(-LAST_CHARACTERS);
    }
  }
  if (log.trim() === '') throw new Failure('Give the log on standard input: ckpt-triage explain PATH < job.log');
  return log.slice(-LAST_CHARACTERS);
}

export async function explain(
  path: string,
  options: ReadOptions & { deep?: boolean; json?: boolean },
): Promise<number> {
  const log = await readEndOfLog();
  return withFolder(path, options, async ({ engine }) => {
    await check(engine, options);
    const explanation = await engine.call('explain', { log });
    const { message, meaning, remedy, suspects } = explanation;
    const text = [
      ...(message ? [...paragraph(message, 0, 'dim'), ''] : []),
      ...paragraph(meaning, 0, 'bold'),
      ...paragraph(remedy, 0),
      ...suspects.flatMap(({ path, reason, named, fixes }) => [
        '',
        `${paint(path, 'bold')}  ${paint(named ? 'the log leads here' : 'fits the message', 'dim')}`,
        ...paragraph(reason, 2),
        ...fixes.flatMap(({ id, summary, recommended }) =>
          paragraph(`${recommended ? 'Recommended' : 'Offered'}: ${summary} (fix --id ${id} --yes)`, 2),
        ),
      ]),
    ];
    print(options.json ? [printableJson({ schema: REPORT_SCHEMA, ...explanation })] : text);
    return message !== undefined || suspects.length > 0 ? 0 : 1;
  });
}
