#!/usr/bin/env python
"""Holds the tool against a real framework at every moment at which a save could be killed.

    PYTHON crash-sweep.py PROJECT_DIR RECIPE.py... [--keep DIR] [--per-shape N]

PYTHON must have the recipes' frameworks (see README.md). A recipe trains on a recording
mount, which copies the folder before each change. For each of those states the framework really
restarts, before and after `fix --yes`, and really loads what `latest` prints. A state fails with:

    harm      the restart is worse after the fix than before it
    unmended  a complete save exists, and after the fix the restart does not resume from one
    forecast  restart.outcome is not what the restart does. A guess need only tell loading from failing,
              and "unknown" passes only where the restart fails
    latest    it prints what does not load, or says that there never was a checkpoint
    alarm     the finished, undamaged folder has a problem or a recommended fix

--keep copies each failing state to DIR. Needs what slowfs needs.
"""
import argparse, hashlib, importlib.util, json, os, shutil, subprocess, sys, tempfile, time, warnings
from collections import Counter, defaultdict
from pathlib import Path

SLOWFS = Path(__file__).resolve().with_name("slowfs")
DAY = 86400
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", JAX_PLATFORMS="cpu", OMP_NUM_THREADS="1",
                  TORCHDYNAMO_DISABLE="1", TF_CPP_MIN_LOG_LEVEL="3", YOLO_OFFLINE="1", GLOO_SOCKET_IFNAME="lo")
sys.dont_write_bytecode = True
warnings.filterwarnings("ignore")


def in_child(folder, call, *args):
    """The call's result, or its exception as text. A child process keeps one restart from affecting the next."""
    read, write = os.pipe()
    if os.fork() == 0:
        try:
            quiet = os.open(os.devnull, os.O_WRONLY)
            os.dup2(quiet, 1), os.dup2(quiet, 2)
            os.chdir(folder)
            result = call(*args)
        except BaseException as error:
            result = f"{type(error).__name__}: {error}".splitlines()[0][:110]
        os.write(write, json.dumps(result).encode())
        os._exit(0)
    os.close(write)
    with os.fdopen(read) as answer:
        text = answer.read()
    os.wait()
    return json.loads(text) if text else "the process died"


def entries(root):
    return sorted(root.rglob("*"))


def digest(root):
    content = lambda p: os.readlink(p) if p.is_symlink() else p.is_file() and hashlib.sha1(p.read_bytes()).hexdigest()
    return tuple((str(p.relative_to(root)), content(p)) for p in entries(root))


def shape(root):
    return tuple((str(p.relative_to(root)), p.lstat().st_size == 0) for p in entries(root))


def record(recipe, scratch, run, per_shape):
    """The distinct states from the last save's start to the job's end, thinned to a few of each shape."""
    backing, states = scratch / "backing", scratch / "states"
    backing.mkdir(), states.mkdir()
    subprocess.run([SLOWFS, "mount", backing, run, "--delay", "0", "--attr-cache", "0"], check=True,
                   env={**os.environ, "SLOWFS_RECORD": str(states)})
    start = scratch / "start"
    try:
        failure = in_child(run, recipe.train, lambda: start.write_text(str(len(os.listdir(states)))) and None)
    finally:
        subprocess.run([SLOWFS, "umount", run], check=True)
    if failure:
        sys.exit(f"{recipe.__name__} could not train: {failure}")
    distinct = {}
    for state in sorted(states.iterdir())[int(start.read_text()):]:
        distinct.setdefault(digest(state), state)
    distinct.pop(digest(backing), None)
    by_shape = defaultdict(list)
    for state in distinct.values():
        by_shape[shape(state)].append(state)
    spread = lambda alike: {alike[i * (len(alike) - 1) // max(per_shape - 1, 1)] for i in range(per_shape)}
    return sorted(state for alike in by_shape.values() for state in spread(alike)) + [backing]


def lay(state, run):
    """Copies a state to the path at which it was written, a day older."""
    shutil.rmtree(run, ignore_errors=True)
    subprocess.run(["cp", "-a", state, run], check=True)
    if max(p.lstat().st_mtime for p in [run, *entries(run)]) > time.time() - DAY / 2:
        for path in [run, *entries(run)]:
            os.utime(path, ns=(path.lstat().st_mtime_ns - DAY * 10**9,) * 2, follow_symlinks=False)


def outcome_of(result):
    return "crashes" if isinstance(result, str) else "starts-over" if result == 0 else "loses-optimizer" if result < 0 else "loads"


def judge(recipe, state, run, triage, is_finished):
    target = run / getattr(recipe, "FOLDER", ".")
    floor = recipe.LAST if is_finished else recipe.FLOOR
    worth = lambda result: result if outcome_of(result) == "loads" else 0
    lay(state, run)
    report = json.loads(triage("scan", target, "--json").stdout or '{"items": [], "runs": [], "fixes": []}')
    latest = triage("latest", target)
    before = in_child(run, recipe.resume, None)
    faults = {}

    restart = next((one["restart"] for one in report["runs"] if one.get("restart")), {"outcome": "nothing"})
    forecast = restart["outcome"]
    is_vague = forecast == "unknown" or restart.get("guess") and forecast in ("crashes", "starts-over")
    if forecast != outcome_of(before) and not (is_vague and outcome_of(before) != "loads"):
        faults["forecast"] = f"said {forecast}; the restart gave {before!r}"
    if is_finished:
        problems = [f"{item['path']} is {item['status']}" for item in report["items"] if item["status"] != "healthy"]
        problems += [fix["summary"] for fix in report["fixes"] if fix["recommended"]]
        if problems:
            faults["alarm"] = problems[0]

    lay(state, run)
    if latest.returncode == 0:
        path = latest.stdout.strip()
        loaded = in_child(run, recipe.resume, path)
        if worth(loaded) < max(floor, 1):
            faults["latest"] = f"printed {os.path.relpath(path, run)}, which gave {loaded!r}"
    elif latest.returncode == 4 or floor and worth(before) >= floor:
        faults["latest"] = f"exit {latest.returncode}"

    lay(state, run)
    triage("fix", target, "--yes")
    after = in_child(run, recipe.resume, None)
    if worth(after) < worth(before) or outcome_of(before) == "crashes" and outcome_of(after) in ("starts-over", "loses-optimizer"):
        faults["harm"] = f"the restart gave {before!r} before the fix, and {after!r} after it"
    elif worth(after) < floor:
        faults["unmended"] = f"after the fix the restart gave {after!r}"
    return faults


def sweep(file, options):
    sys.path.insert(0, str(SLOWFS.parents[1] / "pytorch"))
    spec = importlib.util.spec_from_file_location(f"recipe_{file.stem}", file)
    recipe = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(recipe)
    project = options.project.resolve()
    cli = project / json.loads((project / "package.json").read_text())["bin"]["ckpt-triage"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        run, env = scratch / "run", {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache")}
        triage = lambda *args: subprocess.run(["node", cli, *args], capture_output=True, text=True, env=env)
        states = record(recipe, scratch, run, options.per_shape)
        failed, kinds, shown = 0, Counter(), Counter()
        for state in states:
            faults = judge(recipe, state, run, triage, state == states[-1])
            failed += bool(faults)
            kinds.update(faults.keys())
            for kind, text in faults.items():
                shown[kind] += 1
                if shown[kind] <= 3:
                    print(f"  {file.stem}/{state.name} {kind}: {text}")
            if faults and options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                lay(state, options.keep / f"{file.stem}-{state.name}")
    print(f"{file.stem}: {len(states) - failed} of {len(states)} states", *(f"{k} {n};" for k, n in sorted(kinds.items())), flush=True)
    return len(states) - failed, failed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("recipes", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--per-shape", type=int, default=2)
    options = parser.parse_args()
    if len(options.recipes) == 1:
        passed, failed = sweep(options.recipes[0], options)
    else:  # A process each, since the frameworks do not all import side by side.
        passed = failed = 0
        flags = ["--per-shape", str(options.per_shape), *(["--keep", options.keep] if options.keep else [])]
        for file in options.recipes:
            lines = subprocess.run([sys.executable, __file__, options.project, file, *flags], stdout=subprocess.PIPE, text=True).stdout.splitlines()
            counts = [int(word) for word in lines.pop().split() if word.isdigit()] if lines and lines[-1].startswith("sweep:") else [0, 1]
            print(*lines or [f"{file.stem}: could not run"], sep="\n", flush=True)
            passed, failed = passed + counts[0], failed + counts[1]
    print(f"sweep: {passed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
