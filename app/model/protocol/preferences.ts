import { DEFAULT_QUIET_SECONDS, type WATCH_MODES } from '../report';

export const THEMES = ['system', 'light', 'dark'] as const;

export const LONGEST_QUIET_SECONDS = 30 * 86_400;

/** What the window's settings hold. */
export interface Preferences {
  quietSeconds: number;
  watchMode: (typeof WATCH_MODES)[number];
  excludes: string[];
  notifications: boolean;
  theme: (typeof THEMES)[number];
  sidebarWidth: number;
  detailsWidth: number;
}

export const DEFAULT_PREFERENCES: Preferences = {
  quietSeconds: DEFAULT_QUIET_SECONDS,
  watchMode: 'auto',
  excludes: [],
  notifications: true,
  theme: 'system',
  sidebarWidth: 220,
  detailsWidth: 340,
};
