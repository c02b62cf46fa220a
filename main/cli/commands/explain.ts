import { Failure } from '../../../app/model/failure';
import { REPORT_SCHEMA } from '../../../app/model/report';
import { LogCondenser } from '../../../app/text/condense-log';
import { printableJson } from '../../../app/text/printable';
import { stepLines } from '../../../app/text/reports/terminal-style';
import type { Options } from '../program';
import { paint, paragraph, print } from '../terminal';
import { check, withFolder } from '../with-folder';

async function readLog(): Promise<string> {
  const condenser = new LogCondenser();
  if (!process.stdin.isTTY) for await (const chunk of process.stdin.setEncoding('utf8')) condenser.add(chunk as string);
  const log = condenser.text();
  if (log.trim() === '') throw new Failure('Give the log on standard input: ckpt-triage explain PATH < job.log');
  return log;
}

export async function explain(path: string, options: Options<'explain'>): Promise<number> {
  const log = await readLog();
  return withFolder(path, options, async ({ engine, host }) => {
    await check(engine, options);
    const explanation = await engine.call('explain', { log });
    const { message, meaning, remedy, steps, damage, suspects, ended, events } = explanation;
    const text = [
      ...(ended ? [...paragraph(ended.line, 0, 'dim'), ...paragraph(ended.summary, 0, 'bold'), ''] : []),
      ...(message && message !== ended?.line ? [...paragraph(message, 0, 'dim'), ''] : []),
      ...paragraph(meaning, 0, 'bold'),
      ...(remedy ? paragraph(remedy, 0) : []),
      ...steps.flatMap((step) => ['', ...stepLines({ paint, paragraph }, [step], 0)]),
      ...(host !== undefined && steps.length > 0 ? ['', paint(`Those paths are on ${host}.`, 'dim')] : []),
      ...suspects
        .filter(({ reason }) => damage || reason !== meaning)
        .flatMap(({ path, reason, named, fixes }) => [
          '',
          `${paint(path, 'bold')}  ${paint(named ? 'the log leads here' : 'fits the message', 'dim')}`,
          ...paragraph(reason, 2),
          ...fixes.flatMap(({ id, summary, recommended }) =>
            paragraph(`${recommended ? 'Recommended' : 'Offered'}: ${summary} (fix --id ${id} --yes)`, 2),
          ),
        ]),
    ];
    print(options.json ? [printableJson({ schema: REPORT_SCHEMA, ...explanation })] : text);
    return message !== undefined || suspects.length + events.length > 0 ? 0 : 1;
  });
}
