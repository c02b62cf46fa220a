#!/usr/bin/env python3
"""Checks `ckpt-triage salvage` on the corpus's salvage- cases with PyTorch.

  check-salvage.py PROJECT_DIR [CORPUS_DIR...]

The new file must load with weights_only=True and hold every tensor that lay before the cut, bit for bit, under
its old key, and no tensor that was lost. The torn file must be unchanged.
"""
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch


def tensors(value, prefix=""):
    if isinstance(value, torch.Tensor):
        yield prefix[:-1], value
    elif isinstance(value, (dict, list, tuple)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from tensors(item, f"{prefix}{key}.")


def fault(cli, case, scratch):
    spec = json.loads((case / "case.json").read_text())["salvage"]
    source, torn, out = case / "tree" / spec["file"], scratch / "torn.pt", scratch / "out.pt"
    shutil.copyfile(source, torn)
    code = subprocess.run(["node", cli, "salvage", torn, "--out", out], capture_output=True, timeout=30).returncode
    if torn.read_bytes() != source.read_bytes():
        return "the torn file was changed"
    if not spec["tensors"]:
        return None if code == 1 and not out.exists() else f"nothing is whole, yet exit {code}"
    if code != 0:
        return f"exit {code}"
    original = dict(tensors(torch.load(case / spec["original"], weights_only=True)))
    try:
        found = dict(tensors(torch.load(out, weights_only=True)))
    except Exception as error:
        return f"does not load: {error}"
    wrong = [name for name in spec["tensors"] if name not in found or not torch.equal(found[name], original[name])]
    invented = sorted(set(found) - set(spec["tensors"]))
    return f"absent or different: {wrong}; invented: {invented}" if wrong or invented else None


def main():
    project = Path(sys.argv[1])
    cli = project / json.loads((project / "package.json").read_text())["bin"]["ckpt-triage"]
    corpora = [Path(name) for name in sys.argv[2:]] or [Path(__file__).resolve().parents[1] / "acceptance/cases/formats"]
    cases = [case for corpus in corpora for case in sorted(corpus.glob("salvage-*"))]
    failed = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            if message := fault(cli, case, Path(scratch)):
                failed += 1
                print(f"FAIL {case.name}: {message}")
    print(f"salvage: {len(cases) - failed} passed, {failed} failed")
    sys.exit(1 if failed or not cases else 0)


if __name__ == "__main__":
    main()
