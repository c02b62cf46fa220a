"""Runs a job that fails to load, asks `ckpt-triage explain`, and does what it says to the letter."""
import json
import os
import runpy
import shlex
import subprocess
import sys
import tempfile
import textwrap
import traceback
import unittest
from pathlib import Path

import torch

CLI = Path(__file__).resolve().parents[3] / "dist" / "cli.js"
BUILT_IN = torch.serialization.get_safe_globals()
# Advice in Python takes the place of the line with the first mark, or goes where the second is.
REPLACED, ADDED = "# advice replaces this", "# advice goes here"


class Advice(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.run_folder = self.home / "my run"
        self.run_folder.mkdir()
        command = self.home / "bin" / "ckpt-triage"
        command.parent.mkdir()
        command.write_text(f'#!/bin/sh\nexec node {shlex.quote(str(CLI))} "$@"\n')
        command.chmod(0o755)
        self.environment = os.environ | {"PATH": f"{command.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.jobs = 0

    def shell(self, line, **options):
        return subprocess.run(["sh", "-c", line], env=self.environment, capture_output=True, text=True, **options)

    def triage(self, *words, **options):
        return self.shell(shlex.join(["ckpt-triage", *map(str, words)]), **options)

    def run_job(self, script, path):
        """The job's log, or its variables if it did not fail. A traceback quotes its file, so each has its own."""
        self.jobs += 1
        file = self.home / f"train{self.jobs}.py"
        file.write_text(textwrap.dedent(script))
        torch.serialization.clear_safe_globals()
        torch.serialization.add_safe_globals(BUILT_IN)
        try:
            return runpy.run_path(str(file), {"path": str(path)})
        except Exception:
            return f"loading '{path}'\n{traceback.format_exc()}"

    def explain(self, script, path):
        log = self.run_job(script, path)
        self.assertIsInstance(log, str, "the job was meant to fail")
        answer = json.loads(self.triage("explain", self.run_folder, "--json", input=log).stdout)
        self.told = f"{log[-1500:]}\n{json.dumps(answer, indent=1)}"
        if os.environ.get("SHOW_ADVICE"):
            print(f"\n{self.id()}\n{self.triage('explain', self.run_folder, input=log).stdout}")
        return answer

    def take(self, step, script, path):
        """The script and the path after one step. A command's last new path is what the job is then given."""
        code = step["code"]
        if step["language"] == "path":
            return script, code
        if step["language"] == "python":
            lines = textwrap.dedent(script).split("\n")
            at = next(at for at, line in enumerate(lines) if line.endswith((REPLACED, ADDED)))
            return "\n".join([*lines[:at], code, *lines[at + 1 :]]), path
        absent = [word for word in shlex.split(code) if word.startswith(str(self.home)) and not os.path.exists(word)]
        result = self.shell(code)
        self.assertEqual(result.returncode, 0, f"{result.stderr[-2000:]}\n{self.told}")
        return script, path if os.path.exists(path) and "job" not in step["says"] and "load what" not in step["says"] else absent[-1]

    def follow(self, script, path, says, steps, check=None):
        """Each of the steps is a way out by itself. `check` gets the variables of the job that then ran."""
        answer = self.explain(script, path)
        for pattern in says:
            self.assertRegex(f"{answer['meaning']} {answer['remedy']}", pattern, self.told)
        self.assertEqual([step["language"] for step in answer["steps"]], steps, self.told)
        for step in answer["steps"]:
            outcome = self.run_job(*self.take(step, script, path))
            self.assertIsInstance(outcome, dict, f"{self.told}\nAfter {step['code']}:\n{outcome}")
            if check:
                check(outcome)
