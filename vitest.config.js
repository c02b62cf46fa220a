import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    // Much of a test's time is spent waiting for a process or a mount.
    maxWorkers: '100%',
    // Generous, since nothing here measures speed: these only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
    setupFiles: ['test/support/setup.js'],
  },
});
