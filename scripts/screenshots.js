/** `npm run screenshots`: takes the manual's pictures from the real app on its sample, and draws the icon's PNG. */
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { serving } from '../test/bench/measure.js';
import { findChromium } from '../test/support/programs.js';

const asset = (name) => path.join(import.meta.dirname, '../assets', name);

const SHOTS = [
  { name: 'verdict', colorScheme: 'light', run: 'llama-ft', row: 'llama-ft/checkpoint-3000/optimizer.pt' },
  { name: 'ranks', colorScheme: 'dark', run: 'moe-pretrain', row: 'moe-pretrain/step-600/__5_0.distcp' },
];

const browser = await chromium.launch({ executablePath: findChromium() });
await serving([], async (url) => {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, deviceScaleFactor: 1.5 });
  await page.goto(url);
  await page.getByText('Try a sample').click();
  await page.getByText('Node failure').waitFor();
  await page.screenshot({ path: asset('screenshot-overview.png'), clip: { x: 0, y: 0, width: 1280, height: 430 } });
  for (const { name, colorScheme, run, row } of SHOTS) {
    await page.emulateMedia({ colorScheme });
    await page.getByRole('navigation').getByTitle(run, { exact: true }).first().click();
    await page.locator(`[data-path="${row}"]`).click();
    await page.getByRole('region', { name: /Byte map|Ranks/ }).waitFor();
    await page.getByRole('main').evaluate((main) => void main.scrollTo(0, 0));
    await page.screenshot({ path: asset(`screenshot-${name}.png`) });
  }
  await page.emulateMedia({ colorScheme: 'light' });
  await page.getByRole('navigation').getByTitle('ablation-08', { exact: true }).first().click();
  await page.getByText('size of the weights').waitFor();
  await page.screenshot({ path: asset('screenshot-course.png') });
  await page.getByRole('button', { name: 'Space' }).click();
  await page.getByRole('row', { name: /llama-ft/ }).click();
  await page.getByLabel('Keep the last').fill('1');
  await page.getByRole('listitem').first().waitFor();
  await page.screenshot({ path: asset('screenshot-space.png') });
});
const page = await browser.newPage({ viewport: { width: 512, height: 512 }, deviceScaleFactor: 2 });
await page.setContent(`<body style="margin:0">${fs.readFileSync(asset('icon.svg'), 'utf8')}`);
await page.screenshot({ path: asset('icon.png'), omitBackground: true });
await browser.close();
