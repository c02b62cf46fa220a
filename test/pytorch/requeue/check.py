"""Kills and requeues real trainings that `run` guards, under a real Slurm. KILLS says how often, and is 2 by default."""

import hashlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLI = HERE.parents[2] / "dist/cli.js"
KILLS = int(os.environ.get("KILLS", 2))
STEPS_PER_KILL = 12


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


def hashes_in(path):
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


class Job:
    """A batch job whose script is the manual's one line."""

    def __init__(self, home, style, steps, *flags):
        self.out, self.log = home / "run", home / f"job{len(list(home.glob('*.log')))}.log"
        self.out.mkdir(exist_ok=True)
        self.log.touch()
        train = f"{sys.executable} -B {HERE / 'train.py'} {style} {self.out} --steps {steps} {' '.join(flags)}"
        script = f"#!/bin/bash\necho guard $$\nexec node {CLI} run {self.out} --with '--resume {{}}' -- srun {train}\n"
        words = ["sbatch", "--parsable", "--requeue", "--open-mode=append", f"--output={self.log}", f"--chdir={home}"]
        self.id = subprocess.run(words, input=script, capture_output=True, text=True, check=True).stdout.strip()

    def field(self, name):
        return re.search(rf"\b{name}=(\S+)", output_of("scontrol", "show", "job", self.id))[1]

    def launches(self):
        return self.log.read_text().split("guard ")[1:]

    def until(self, condition, pause=0.1):
        deadline = time.time() + 180
        while not condition():
            assert time.time() < deadline, self.log.read_text()
            time.sleep(pause)

    def end(self):
        self.until(lambda: self.field("JobState") in ("COMPLETED", "FAILED"))
        return int(self.field("ExitCode").split(":")[0])

    def steps_of(self, launch):
        texts = self.launches()[launch : launch + 1]
        assert not any("was not started" in text or "did not resume" in text for text in texts), texts[0]
        return [int(step) for text in texts for step in re.findall(r"pid \d+ step (\d+)\n", text)]

    def kill(self, is_sudden):
        """Either as a failing node does, with no warning to anyone, or as a pre-emption does."""
        text = self.launches()[-1]
        trainer, guard = int(re.search(r"pid (\d+)", text)[1]), int(text.split()[0])
        os.kill(trainer, signal.SIGSTOP)
        if is_sudden:
            for pid in [guard, *map(int, output_of("pgrep", "-P", str(guard)).split()), trainer]:
                subprocess.run(["kill", "-9", str(pid)], capture_output=True)
            self.until(lambda: self.field("JobState") == "FAILED")
        output_of("scontrol", "requeue", self.id)
        self.until(lambda: self.field("JobState") == "PENDING")
        # Slurm holds a requeued job for two minutes, and its node refuses it in the second in which it ended.
        time.sleep(1.5)
        output_of("scontrol", "update", f"JobId={self.id}", "StartTime=now")


class Requeue(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def survives(self, style):
        chance, last = random.Random(style), STEPS_PER_KILL * (KILLS + 1)
        job = Job(self.home, style, last)
        self.addCleanup(output_of, "scancel", job.id)
        for launch in range(KILLS):
            if launch == 0:
                # Lightning writes its save elsewhere first, so that it may show only once it is whole.
                job.until(lambda: job.steps_of(0)[1:] and (style == "lightning" or any(job.out.iterdir())), 0.001)
            else:
                job.until(lambda: job.steps_of(launch), 0.01)
                time.sleep(chance.uniform(0, 0.4))
            job.kill(is_sudden=launch % 2 == 0)
        self.assertEqual(job.end(), 0, job.log.read_text())
        steps = [job.steps_of(launch) for launch in range(KILLS + 1)]
        self.assertEqual(steps[-1][-1], last)
        # No launch goes back further than the save that its forerunner had under way.
        for before, after in zip(steps, steps[1:]):
            self.assertGreaterEqual(after[0], before[-1] - 4, job.log.read_text())
        text = job.log.read_text()
        self.assertNotRegex(text, "ckpt-triage: .*Waiting")
        history = json.loads(output_of("node", str(CLI), "history", str(job.out), "--json"))
        self.assertEqual({launch["by"].split(", ")[1] for launch in history["launches"]}, {f"job {job.id}"})
        print(f"\n{style}: {KILLS} kills, {text.count('Mended:')} mends, {text.count('cut short')} torn first saves")

    def is_stopped(self, style):
        self.assertEqual(Job(self.home, style, 60).end(), 0)
        save = Path(output_of("node", str(CLI), "latest", str(self.home / "run")))
        before = hashes_in(save)
        deaf = Job(self.home, style, 10_000, "--deaf")
        self.addCleanup(output_of, "scancel", deaf.id)
        self.assertEqual(deaf.end(), 125, deaf.log.read_text())
        self.assertEqual(hashes_in(save), before, deaf.log.read_text())
        mended = Job(self.home, style, 64)
        self.assertEqual((mended.end(), mended.steps_of(0)), (0, [61, 62, 63, 64]), mended.log.read_text())

    def test_kills_of_a_home_made_loop(self):
        self.survives("numbered")

    def test_kills_of_the_trainer(self):
        self.survives("trainer")

    def test_kills_of_lightning(self):
        self.survives("lightning")

    def test_deaf_with_numbered_saves(self):
        self.is_stopped("numbered")

    def test_deaf_with_one_last_pt(self):
        self.is_stopped("last")

    def test_deaf_with_a_save_limit(self):
        self.is_stopped("trainer")

    def test_deaf_lightning(self):
        self.is_stopped("lightning")


if __name__ == "__main__":
    unittest.main()
