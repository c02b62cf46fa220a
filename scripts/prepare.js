/** npm runs this before it packs the project, also in the temporary clone from which it installs a `git+URL`. */
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { npm, ROOT } from './install.js';

/**
 * Under `--global`, npm first installs that clone globally, as a link, by mistake. It then unpacks the package through the
 * link, and deletes the clone. So the link is made an empty folder again.
 */
function undoLinkToClone() {
  const place = path.join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'ckpt-triage');
  const isLink = fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || fs.realpathSync(place) !== fs.realpathSync(ROOT)) return;
  fs.unlinkSync(place);
  fs.mkdirSync(place);
}

npm('run', '--silent', 'build', '--', '--logLevel', 'warn');
// The variable is set only in the mistaken install, which still needs its link.
if (path.basename(ROOT).startsWith('git-clone') && !process.env._PACOTE_NO_PREPARE_) undoLinkToClone();
