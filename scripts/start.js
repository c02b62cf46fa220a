/** `npm start -- [PATH]`: installs, builds, and opens the app. */
import { npm } from './install.js';

npm('run', '--silent', 'build', '--', '--logLevel', 'warn');
// npm has moved to the project's folder, but PATH is relative to where the user stood.
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/cli.js');
