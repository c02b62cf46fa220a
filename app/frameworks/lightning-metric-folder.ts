import { isDesktopLitter } from '../layout/file-kinds';
import type { Framework } from '../layout/framework';
import { baseName } from '../model/files/paths';

const METRIC_FOLDER = /(epoch|step)=\d+.*[-_][a-z]+$/i;
const METRIC_FILE = /^[^/=]+=.*\.ckpt$/;

const withoutLitter = (paths: readonly string[]): string[] => paths.filter((path) => !isDesktopLitter(baseName(path)));

/** A metric such as `val/loss` in Lightning's file name template gives each save a folder: `epoch=3-val/loss=2.25.ckpt`. */
export const lightningMetricFolder: Framework = {
  folder: {
    recognises({ name, files, below = [] }) {
      const [only = '', other] = withoutLitter([...files, ...below]);
      return METRIC_FOLDER.test(name) && METRIC_FILE.test(only) && other === undefined;
    },
    async inspect(checklist) {
      const entries = [...checklist.tree.entries];
      const files = withoutLitter(entries.flatMap(([path, { content }]) => (content.kind === 'folder' ? [] : path)));
      if (files.length === 0) checklist.dataBecause = 'Lightning leaves the folder when it removes the save in it';
      checklist.loadedFile = files.find((path) => METRIC_FILE.test(path));
      await checklist.checkAll(files.filter((path) => path.endsWith('.ckpt')));
    },
  },
};
