/** For each folder of `app`, the others that it may import. Imports of types count too. */
const LAYERS = {
  model: [],
  text: ['model'],
  storage: ['model', 'text'],
  logs: ['model', 'text', 'storage'],
  names: ['model'],
  formats: ['model', 'text', 'names'],
  layout: ['model', 'text', 'names', 'formats'],
  frameworks: ['model', 'text', 'names', 'formats', 'layout'],
  series: ['model', 'text', 'names', 'formats', 'layout'],
  triage: ['model', 'text', 'names', 'formats', 'layout', 'series'],
  contents: ['model', 'text', 'storage', 'names', 'formats'],
  explain: ['model', 'text', 'storage', 'logs', 'names', 'formats', 'layout', 'contents'],
  sums: ['model', 'text', 'storage', 'names', 'formats', 'layout', 'series', 'triage'],
  repair: ['model', 'text', 'storage', 'names', 'formats', 'layout', 'series', 'triage', 'sums'],
  scan: ['model', 'text', 'storage', 'names', 'formats', 'layout', 'series', 'triage', 'sums', 'repair'],
  prune: ['model', 'text', 'storage', 'names', 'formats', 'layout', 'series', 'triage', 'sums', 'scan'],
  seal: ['model', 'text', 'storage', 'names', 'formats', 'layout', 'series', 'triage', 'sums', 'repair', 'scan'],
  export: ['model', 'text', 'storage', 'formats', 'contents', 'repair', 'scan'],
  watch: ['model', 'text', 'storage', 'names', 'formats', 'layout', 'series', 'triage', 'scan'],
  launch: ['model', 'text', 'storage', 'names', 'layout', 'series', 'triage', 'repair', 'scan'],
  session: [
    'launch',
    'model',
    'text',
    'storage',
    'names',
    'formats',
    'layout',
    'series',
    'triage',
    'repair',
    'scan',
    'watch',
    'logs',
    'contents',
    'explain',
    'export',
    'prune',
    'seal',
  ],
};

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const onlyFolders = (allowed) => ({ path: '^(app|main|renderer)/', pathNot: `^(${allowed.join('|')})/` });

module.exports = {
  forbidden: [
    forbid('no-cycle', {}, { circular: true }),
    ...Object.entries(LAYERS).map(([layer, below]) =>
      forbid(
        `${layer}-imports-downwards`,
        { path: `^app/${layer}/` },
        onlyFolders([layer, ...below].map((one) => `app/${one}`)),
      ),
    ),
    forbid('registries-are-passed-in', { path: '^app/' }, { path: '^app/(formats|frameworks)/index' }),
    forbid('engine-knows-no-host', { path: '^main/engine/' }, { path: '^main/(cli|cluster|desktop|remote|serve)/' }),
    forbid('page-imports-model-and-text', { path: '^renderer/' }, onlyFolders(['renderer', 'app/model', 'app/text'])),
  ],
  options: {
    tsPreCompilationDeps: true,
    includeOnly: '^(app|main|renderer)/',
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
