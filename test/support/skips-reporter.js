import path from 'node:path';

/** Ends a run with what was skipped and why, so that a pass does not hide what was never tried. */
export class SkipsReporter {
  /** `slow` holds the patterns of the files that only the slow project runs. */
  constructor(slow) {
    this.slow = slow;
  }

  onInit(vitest) {
    this.leavesSlowOut = vitest.projects.every(({ name }) => name !== 'slow');
  }

  onTestRunEnd(modules) {
    const byReason = new Map();
    for (const module of modules) {
      for (const test of module.children.allTests('skipped')) {
        const reason = test.result().note;
        // A test that a filter left out has no reason.
        if (reason) byReason.set(reason, [...(byReason.get(reason) ?? []), path.relative('.', module.moduleId)]);
      }
    }
    const lines = [...byReason].map(
      ([reason, files]) => `  ${files.length} skipped, ${reason}: ${[...new Set(files)].join(', ')}`,
    );
    if (this.leavesSlowOut)
      for (const [reason, patterns] of Object.entries(this.slow))
        lines.push(`  left to "npm run test:slow", since they ${reason}: ${patterns.join(', ')}`);
    console.log(lines.length > 0 ? ['Not run:', ...lines].join('\n') : 'Nothing that was asked for was skipped.');
  }
}
