import type { Arguments } from '../../app/model/protocol/api';
import { describeExported } from '../../app/text/contents';
import { change } from './actions';
import { notify } from './store';

/** Resolves to what was said of the new file, or to why there is none. */
export async function exportBeside(
  request: Arguments<'exportBeside'>,
): Promise<{ text: string; failed?: boolean } | undefined> {
  let refusal: string | undefined;
  const retry = async (): Promise<void> => void (await exportBeside({ ...request, trustMount: true }));
  const exported = await change('exportBeside', request, retry, ({ message }) => (refusal = message));
  if (!exported) return refusal === undefined ? undefined : { text: refusal, failed: true };
  const text = describeExported(exported);
  notify({ text, stays: true });
  return { text };
}
