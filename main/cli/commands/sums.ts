import { REPORT_SCHEMA } from '../../../app/model/report';
import { printableJson } from '../../../app/text/printable';
import { describeOlderSaves, describeSealed, isSealRefused, summariseVerification } from '../../../app/text/sums';
import type { Options } from '../program';
import { paint, paragraph, print } from '../terminal';
import { withFolder } from '../with-folder';

const HOW_TO_ACCEPT = 'If a job saved them again, add --accept-changes. If none did, restore the files.';
const HOW_TO_DROP = 'If they are meant to be gone, add --drop-absent.';
const HOW_TO_DROP_OLDER = 'If that was meant, seal with --drop-absent.';

export function seal(path: string, options: Options<'seal', 'acceptChanges' | 'dropAbsent'>): Promise<number> {
  const { acceptChanges, dropAbsent } = options;
  return withFolder(path, { ...options, changes: true }, async ({ engine }) => {
    await engine.call('rescan');
    const sealed = await engine.call('seal', { acceptChanges, dropAbsent });
    const lines = [
      ...sealed.flatMap((one) => describeSealed(one, options)),
      ...(!acceptChanges && sealed.some(({ changed }) => changed.length > 0) ? [HOW_TO_ACCEPT] : []),
      ...(!dropAbsent && sealed.some(({ absent }) => absent.length > 0) ? [HOW_TO_DROP] : []),
    ];
    print(
      options.json ? [printableJson({ schema: REPORT_SCHEMA, sealed })] : lines.flatMap((line) => paragraph(line, 0)),
    );
    return sealed.some((one) => isSealRefused(one, acceptChanges)) ? 1 : 0;
  });
}

export function verify(path: string, options: Options<'verify'>): Promise<number> {
  return withFolder(path, options, async ({ engine }) => {
    const verification = await engine.call('verifySums');
    const { problems } = verification;
    if (options.json) print([printableJson({ schema: REPORT_SCHEMA, ...verification })]);
    else {
      const older = describeOlderSaves(problems);
      const others = problems.filter(({ olderSave }) => olderSave === undefined);
      print([
        ...others.flatMap(({ path: file, status, reason }) => [
          `${paint(status.padEnd(10), 'red')}  ${paint(file)}`,
          ...(status === 'unreadable' ? paragraph(reason, 12, 'dim') : []),
        ]),
        ...(older ? paragraph(`${older} ${HOW_TO_DROP_OLDER}`, 0) : []),
        ...paragraph(summariseVerification(verification), 0, 'bold'),
      ]);
    }
    return problems.length > 0 ? 1 : 0;
  });
}
