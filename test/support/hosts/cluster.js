import { filesOf, fixture, flip, step } from '../fixtures.js';

/** Damage that only a deep check shows, in a file and in a shard. */
export const damagedRuns = () => ({
  ...filesOf('dcp', 'sharded'),
  'sharded/step_200/__1_0.distcp': flip(fixture('dcp/step_200/__1_0.distcp')),
  'plain/step_100.pt': step(100),
  'plain/step_200.pt': flip(step(200)),
  'plain/step_300.pt': '',
});

/** A command's report, without what differs from one moment to the next. */
export function comparable({ status, stdout }) {
  return [
    status,
    JSON.parse(stdout, (key, value) =>
      key === 'space' || key === 'time' ? undefined : key === 'verified' ? true : value,
    ),
  ];
}
