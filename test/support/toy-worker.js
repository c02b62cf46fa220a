import { serveJobs } from '../../app/scan/worker-jobs';
import { toyFormats } from './toy.js';

serveJobs(async () => toyFormats);
