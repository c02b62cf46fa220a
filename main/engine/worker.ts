/** A worker thread of the engine. */
import { serveJobs } from '../../app/scan/worker-jobs';

serveJobs(async () => (await import('./formats')).builtInFormats);
