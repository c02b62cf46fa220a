/** Apart from the journal's schema, so that a scan need not load a validator. */
export const JOURNAL_VERSION = 1;
export const JOURNAL = 'journal.json';
/** The journal has this name while its moves are being made or taken back. Renaming it needs no free space. */
export const PENDING_JOURNAL = 'journal.pending.json';
export const LATER_RELEASE = 'it was written by a later release';
