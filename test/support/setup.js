import { beforeEach, vi } from 'vitest';
import { scratch } from './folders.js';

// No test may read or write the settings or the cache of whoever runs it.
beforeEach(() => {
  vi.stubEnv('XDG_CONFIG_HOME', scratch());
  vi.stubEnv('XDG_CACHE_HOME', scratch());
});
