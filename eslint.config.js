import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import typescript from 'typescript-eslint';

const FS = { regex: '^(node:)?fs(/promises)?$', message: 'Only app/storage touches the file system.' };
const HOSTS = { regex: '/(main|renderer)/|^(electron|react)', message: 'The engine knows no host.' };
const layers = (...names) => ({ regex: `\\.\\./(${names.join('|')})(/|$)`, message: 'Imports run one way.' });
const restrict = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});
const typesOnly = (pattern) => ({ ...pattern, allowTypeImports: true });

export default typescript.config(
  { ignores: ['dist', 'release', 'test/fixtures/files'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.node } },
  { files: ['test/browser/**', 'bench/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  { files: ['renderer/**'], extends: [hooks.configs.flat.recommended] },
  restrict(['app/**/*.ts'], HOSTS, FS),
  restrict(['app/storage/**'], HOSTS, layers('layouts', 'triage', 'repair', 'engine')),
  restrict(['app/formats/**'], HOSTS, FS, layers('storage', 'layouts', 'triage', 'repair', 'engine')),
  restrict(['app/layouts/**'], HOSTS, FS, layers('triage', 'repair', 'engine')),
  restrict(['app/triage/**'], HOSTS, FS, typesOnly(layers('storage')), layers('repair', 'engine')),
  restrict(['app/repair/**'], HOSTS, FS, layers('engine')),
  restrict(['main/{cli,serve,engine}/**/*.ts', 'main/*.ts'], {
    regex: '^electron$',
    message: 'It would download Electron.',
  }),
  restrict(
    ['renderer/**/*.{ts,tsx}'],
    { regex: '^node:|^electron$|/main/', message: 'The page reaches its host only through the bridge.' },
    typesOnly({ regex: '/app/(api$|(storage|formats|layouts|triage|repair|engine)/)', message: 'Types only.' }),
  ),
);
