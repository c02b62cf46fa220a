import { fileURLToPath } from 'node:url';
import { runnerImport } from 'vite';

/** Imports a module that is, or that imports, TypeScript, by its path in the project. */
export async function importSource(path) {
  return (await runnerImport(fileURLToPath(new URL(`../${path}`, import.meta.url)))).module;
}
