import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The two Node builds share `dist/`, so neither may empty it. */
const nodeBuild = (input, output) => ({
  consumer: 'server',
  // Libraries are bundled, since loading their hundreds of files is most of a short command's time.
  resolve: { external: ['electron'], noExternal: true },
  build: {
    outDir: here('dist'),
    emptyOutDir: false,
    copyPublicDir: false,
    target: 'node20',
    license: output.format !== 'cjs' && { fileName: 'licenses-engine.md' },
    // V8 can rely on a `const`.
    rolldownOptions: { input, output: { ...output, topLevelVar: false } },
  },
});

export default defineConfig({
  root: here('renderer'),
  base: './',
  plugins: [react()],
  builder: {
    async buildApp(builder) {
      fs.rmSync(here('dist'), { recursive: true, force: true });
      for (const name of ['node', 'preload', 'client']) await builder.build(builder.environments[name]);
      fs.cpSync(here('assets/sample'), here('dist/sample'), { recursive: true });
      // The desktop package runs the engine from outside its archive, where the project's own file is not seen.
      fs.writeFileSync(here('dist/package.json'), '{ "type": "module" }\n');
      fs.chmodSync(here('dist/cli.js'), 0o755);
    },
  },
  environments: {
    // Flat, and with nothing inlined: the hosts serve one folder under a policy that allows no `data:`.
    client: {
      build: {
        outDir: here('dist/renderer'),
        emptyOutDir: false,
        assetsDir: '.',
        assetsInlineLimit: 0,
        license: { fileName: 'licenses.md' },
      },
    },
    node: nodeBuild(
      {
        main: here('main/desktop/main.ts'),
        cli: here('main/cli/main.ts'),
        engine: here('main/engine/entry.ts'),
        worker: here('main/engine/worker.ts'),
      },
      { entryFileNames: '[name].js', chunkFileNames: 'chunk-[name]-[hash].js' },
    ),
    // A sandboxed preload must be one CommonJS file.
    preload: nodeBuild(here('main/desktop/preload.ts'), { format: 'cjs', entryFileNames: 'preload.cjs' }),
  },
});
