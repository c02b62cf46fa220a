import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Which folder may import which is in .dependency-cruiser.cjs.
const FS = {
  regex: '^(node:)?fs(/promises)?$',
  allowTypeImports: true,
  message: 'Only app/storage touches the file system.',
};
const HOSTS = { regex: '^(electron|react)', message: 'The engine knows no host.' };
const restrict = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

export default typescript.config(
  { ignores: ['dist', 'release', 'test/fixtures/files', 'test/acceptance/cases'] },
  js.configs.recommended,
  { files: ['**/*.{js,cjs}'], languageOptions: { globals: globals.node } },
  { files: ['test/browser/**', 'test/bench/**'], languageOptions: { globals: globals.browser } },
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
  restrict(['app/storage/**'], HOSTS),
  restrict(['main/{cli,serve,engine,remote}/**/*.ts', 'main/*.ts'], {
    regex: '^electron$',
    message: 'It would download Electron.',
  }),
  restrict(
    ['renderer/**/*.{ts,tsx}'],
    { regex: '^node:|^electron$', message: 'The page reaches its host only through the bridge.' },
    {
      regex: '/app/model/(protocol/api$|commands/)',
      allowTypeImports: true,
      message: 'Its validators would swell the page.',
    },
  ),
);
