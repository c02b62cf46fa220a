import { defineConfig } from 'vitest/config';
import { SkipsReporter } from './test/support/skips-reporter.js';

/** What would take `npm test` past five minutes on two cores, by the reason. */
const SLOW = {
  'drive a browser': ['test/browser/**'],
  'wait for real jobs': ['test/launch/**', 'test/repair/{live-jobs,stopping}.test.js'],
  'try every byte, every file operation or many made-up cases': [
    'test/*/properties.test.js',
    'test/formats/short-cuts.test.js',
    'test/repair/{interruption*,salvage}.test.js',
  ],
};
const slow = Object.values(SLOW).flat();

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'quick', include: ['test/**/*.test.js'], exclude: slow } },
      { extends: true, test: { name: 'slow', include: slow } },
    ],
    reporters: ['default', new SkipsReporter(SLOW)],
    // Much of a test's time is spent waiting for a process or a mount.
    maxWorkers: '100%',
    // Generous, since nothing here measures speed: these only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
    setupFiles: ['test/support/setup.js'],
  },
});
