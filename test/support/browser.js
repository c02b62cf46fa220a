import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { folder } from './folders.js';
import { serve } from './processes.js';
import { findChromium } from './programs.js';

const executablePath = findChromium();
let browser;

afterAll(() => browser?.close());

/** A page on the real server. Any error in it, a breach of its security policy included, fails the test. */
export async function openPage(context, args, options = {}, serverOptions = {}) {
  if (!executablePath && process.env.CI) throw new Error('Browser tests must run in CI, and there is no Chromium.');
  context.skip(!executablePath, 'needs Chromium on PATH');
  browser ??= await chromium.launch({ executablePath });
  const { url, child } = await serve(args, serverOptions);
  const permissions = ['clipboard-read', 'clipboard-write'];
  const profile = await browser.newContext({ viewport: { width: 1280, height: 900 }, permissions, ...options });
  const page = await profile.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.text().includes('Content Security Policy') && errors.push(message.text()));
  onTestFinished(async () => {
    await profile.close();
    if (errors.length > 0) throw new Error(errors.join('\n'));
  });
  await page.goto(url);
  return Object.assign(page, {
    server: child,
    row: (path) => page.locator(`[data-path=${JSON.stringify(path)}]`),
    button: (name) => page.getByRole('button', { name, exact: true }),
    goTo: (run) => page.getByRole('navigation').getByTitle(run, { exact: true }).first().click(),
    notices: () => page.getByRole('status'),
    region: (name) => page.getByRole('region', { name }),
    rows: () => page.locator('[data-path]').evaluateAll((rows) => rows.map((row) => row.dataset.path)),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
    /** The watcher starts when the first scan has ended. */
    settled: () => page.getByRole('button', { name: /watching|polling/ }).waitFor(),
  });
}

export async function openFiles(context, files, args = []) {
  const root = folder(files);
  const page = await openPage(context, [root, ...args]);
  await page.settled();
  return { root, page };
}

export const textOf = (locator) => expect.poll(async () => (await locator.allInnerTexts()).join('\n'));
