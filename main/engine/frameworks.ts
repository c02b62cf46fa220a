import { FRAMEWORKS } from '../../app/frameworks';
import { FrameworkRegistry } from '../../app/layout/registry';
import { builtInFormats } from './formats';

export const builtInFrameworks = new FrameworkRegistry(FRAMEWORKS, builtInFormats);
