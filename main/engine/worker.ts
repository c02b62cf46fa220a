/** A worker thread of the engine. */
import { serveJobs } from '../../app/scan/reads/worker-jobs';

serveJobs(async () => (await import('./formats')).builtInFormats);
