import { useEffect, useState } from 'react';
import { CANCELLED } from '../../app/model/failure';
import type { Answer, Arguments, Method, Result } from '../../app/model/protocol/api';
import type { FailedAnswer } from '../../app/model/failure';
import { bridge } from './bridge';
import { dismiss, notifierHere, setState } from './store';

const RETRY_MS = 2000;

/** Asks the user to vouch for a mount that cannot prove a change safe. */
export function askToTrustMount(refusal: string, onConfirm: () => void): void {
  const advice = 'Go ahead only if no job is writing to this folder, and it has been mounted afresh since one did.';
  const question = { title: 'This mount may hide a new save', paragraphs: [refusal, advice], confirm: 'Go ahead' };
  dismiss(({ failed }) => failed === true);
  setState({ question: { ...question, final: true, onConfirm } });
}

/** Makes a request. If it fails, the user is told why. If it takes trust in the mount, they are asked, and `retry` follows. */
export async function ask<M extends Method>(
  method: M,
  args: Arguments<M>,
  retry?: () => Promise<void>,
  onFailure?: (failure: FailedAnswer) => void,
): Promise<Result<M> | undefined> {
  const notify = notifierHere();
  const answer = await bridge.request(method, args);
  if (answer.ok) return answer.value;
  if (answer.untrustedMount && retry) askToTrustMount(answer.message, () => void retry());
  else if (answer.message !== CANCELLED) {
    notify({ text: answer.message, failed: true, isOutage: answer.isOutage });
    onFailure?.(answer);
  }
  return undefined;
}

/**
 * The answer to a request, asked again whenever its arguments or `version` change. Nothing until it is there.
 * One that an outage has failed is tried until it passes.
 */
export function useAnswer<M extends Method>(
  method: M,
  args: Arguments<M> | undefined,
  version = '',
): Answer<Result<M>> | undefined {
  const text = args && JSON.stringify(args);
  const [last, setLast] = useState<{ key: string; answer: Answer<Result<M>> }>();
  const [attempt, setAttempt] = useState(0);
  const key = `${version} ${text}`;
  const isOut = last?.key === key && !last.answer.ok && last.answer.isOutage === true;
  useEffect(() => {
    const timer = isOut ? setTimeout(() => setAttempt((count) => count + 1), RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isOut, last]);
  useEffect(() => {
    if (text === undefined) return undefined;
    let wanted = true;
    // A moment's wait, so that moving through a list does not read every file on the way.
    const timer = setTimeout(() => {
      void bridge
        .request(method, JSON.parse(text) as Arguments<M>)
        .then((answer) => wanted && setLast({ key, answer }));
    }, 80);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [method, text, key, attempt]);
  return last?.key === key ? last.answer : undefined;
}

/** As `useAnswer`, but the last answer stays until the next is there, so that what is drawn from it does not flicker. */
export function useLatestAnswer<M extends Method>(
  ...request: Parameters<typeof useAnswer<M>>
): { answer: Answer<Result<M>> | undefined; isCurrent: boolean } {
  const current = useAnswer(...request);
  const [last, setLast] = useState(current);
  if (current && current !== last) setLast(current);
  return { answer: current ?? last, isCurrent: current !== undefined };
}
