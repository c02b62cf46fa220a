import { serveJobs } from '../../app/scan/reads/worker-jobs';
import { toyFormats } from './toy.js';

serveJobs(async () => toyFormats);
