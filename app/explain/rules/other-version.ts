import { baseName } from '../../model/files/paths';
import { shellQuote } from '../../text/printable';
import { sentences } from '../../text/wording';
import type { Rule } from '../scene';
import { literal, shell } from '../steps';

/** A state file has a field that the installed framework does not know. */

export const unknownField: Rule = (scene) => {
  const [, owner, field] =
    /TypeError: (?:(\w+)\.)?\w+\(\) got an unexpected keyword argument '(\w+)'/.exec(scene.text) ?? [];
  // Any call can be given a wrong argument, but only one that spreads a dictionary can have it from a file.
  if (field === undefined || (scene.frames.length > 0 && !scene.frames.slice(-4).some((line) => line.includes('**'))))
    return undefined;
  return scene.identify(({ item, contents }) => {
    const file = contents.files.find(
      ({ format, scalars }) => format === 'json' && scalars.some(([name]) => name.split('.')[0] === field),
    );
    if (!file) return undefined;
    // A file that says which release wrote it knows better than its neighbours.
    const [key = '', version] =
      [...file.scalars, ...contents.scalars].find(([name]) => /(^|\.)[a-z]+_version$/.test(name)) ?? [];
    const framework = /([a-z]+)_version$/.exec(key)?.[1];
    const script = `import json, sys; p = sys.argv[1]; s = json.load(open(p)); del s[${literal(field)}]; json.dump(s, open(p, "w"), indent=2)`;
    const [path, copy] = [file.path, `${file.path}.with-${field}`].map((one) => shellQuote(scene.localPath(one)));
    return {
      path: item.path,
      meaning: `${scene.nameOf(item.path)} is whole, but its ${baseName(file.path)} has the field "${field}", which the installed ${owner ?? 'framework'} does not know.`,
      remedy: sentences(
        framework ? `It was saved with ${framework} ${String(version)}.` : 'Another release saved it.',
        'Install that release, or take the field out. The error names only the first such field.',
      ),
      steps: [
        shell(
          'To take it out, and keep the file as it was beside it:',
          `cp -n ${path} ${copy} && python -c ${shellQuote(script)} ${path}`,
        ),
      ],
    };
  });
};
