"""check.py [FOLDER [NAME...]]: really runs trainings that go wrong, and healthy ones that look alike, and holds their events against what was done."""
import json
import pathlib
import subprocess
import sys
import tempfile

import torch

import lit, loop, trainer  # noqa: E401, F401 -- they register their scenarios
from common import SCENARIOS, Clock

CLI = pathlib.Path(__file__).parents[3] / "dist/cli.js"


def faults_of(folder, events, sound):
    scan = subprocess.run(["node", CLI, "scan", folder, "--json"], capture_output=True, text=True)
    (run,) = json.loads(scan.stdout)["runs"]
    found = [event["kind"] for event in run.get("events", [])]
    if found != events:
        yield f"the events are {found}, not {events}"
    if (run["state"] == "ready") != (events in ([], ["finished"])):
        yield f"it is {run['state']}: {run['verdict']} {run['detail']}"
    if run.get("lastSound") != sound:
        yield f"the last sound save is {run.get('lastSound')}, not {sound}"


def main(root, names):
    torch.set_num_threads(1)
    counts = {"with an event": [0, 0], "healthy": [0, 0]}
    for name, (train, events, sound) in SCENARIOS.items():
        if names and not name.startswith(tuple(names)):
            continue
        folder = root / name
        if not folder.exists():
            folder.mkdir(parents=True)
            train(Clock(folder))
        faults = list(faults_of(folder, events, sound))
        for fault in faults:
            print(f"FAIL {name}: {fault}")
        count = counts["with an event" if events else "healthy"]
        count[:] = count[0] + (not faults), count[1] + 1
    print("; ".join(f"{right} of {total} {label}" for label, (right, total) in counts.items()), "are told rightly")
    return int(any(right < total for right, total in counts.values()))


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(main(pathlib.Path(sys.argv[1] if sys.argv[1:] else scratch), sys.argv[2:]))
