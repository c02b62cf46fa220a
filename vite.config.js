import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The Node builds share `dist/`, so none may empty it. */
const nodeBuild = (input, output, licenses) => ({
  consumer: 'server',
  // Libraries are bundled, since loading their hundreds of files is most of a short command's time.
  resolve: { external: ['electron'], noExternal: true },
  build: {
    outDir: here('dist'),
    emptyOutDir: false,
    copyPublicDir: false,
    target: 'node20',
    license: licenses && { fileName: licenses },
    // V8 can rely on a `const`, and has less to parse without the comments.
    rolldownOptions: {
      input,
      output: { ...output, topLevelVar: false, comments: { jsdoc: false, annotation: false } },
    },
  },
});

/** Every command waits for these to start, and Node loads CommonJS sooner. */
const engineBuild = (name, entry) =>
  nodeBuild(
    here(entry),
    { format: 'cjs', entryFileNames: `${name}.cjs`, chunkFileNames: `${name}-[name].cjs`, strict: true },
    `licenses-${name}.md`,
  );

export default defineConfig({
  root: here('renderer'),
  base: './',
  plugins: [react()],
  builder: {
    async buildApp(builder) {
      fs.rmSync(here('dist'), { recursive: true, force: true });
      for (const name of ['hosts', 'engine', 'worker', 'relay', 'sentinel', 'preload', 'client'])
        await builder.build(builder.environments[name]);
      fs.cpSync(here('assets/sample'), here('dist/sample'), { recursive: true });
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
    hosts: nodeBuild(
      { main: here('main/desktop/main.ts'), cli: here('main/cli/main.ts') },
      { entryFileNames: '[name].js', chunkFileNames: 'chunk-[name]-[hash].js' },
      'licenses-hosts.md',
    ),
    engine: engineBuild('engine', 'main/engine/entry.ts'),
    worker: engineBuild('worker', 'main/engine/worker.ts'),
    relay: engineBuild('relay', 'main/remote/relay.ts'),
    sentinel: engineBuild('sentinel', 'main/guard/sentinel-entry.ts'),
    // A sandboxed preload must be one CommonJS file.
    preload: nodeBuild(here('main/desktop/preload.ts'), { format: 'cjs', entryFileNames: 'preload.cjs' }),
  },
});
