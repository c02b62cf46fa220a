import { FORMATS } from '../../app/formats';
import { FormatRegistry } from '../../app/formats/registry';

/** The engine and its workers must judge by the same formats. */
export const builtInFormats = new FormatRegistry(FORMATS);
