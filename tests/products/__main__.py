"""Tries recipes of docs/recipes.md on the real products, which it installs from Debian."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recipes import CHECKOUT, RECIPES
from rig import Failure, Rig
from trial import Trial


def passes(name: str, program: Path, seed: int) -> bool:
    folder = Path(tempfile.mkdtemp(prefix=f"recipe-{name}-"))
    environment = {
        "PATH": f"{program.parent}:{os.environ['PATH']}",
        "RUNTIME_DIRECTORY": str(folder / "run"),
        "LEGACY_USER": "admin",
        "LEGACY_PASSWORD": "practice-password",
    }
    (folder / "run").mkdir(0o700)
    start = time.monotonic()
    try:
        with Rig(folder, environment) as rig:
            result = Trial(RECIPES[name], rig, seed).run()
    except Failure as failure:
        print(f"FAILED {name}: {failure}\nIts logs and its ledger are in {folder}", flush=True)
        return False
    print(f"ok {name} ({time.monotonic() - start:.0f} s): {result}", flush=True)
    shutil.rmtree(folder)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/try-recipes", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(RECIPES)}; by default all")
    parser.add_argument("--program", type=Path, help="an order-proxy to use; by default build/order-proxy is built")
    parser.add_argument("--seed", type=int, default=1, help="chooses the calls that meet a fault")
    parser.add_argument("--jobs", type=int, default=2, help="how many recipes are tried at once")
    options = parser.parse_args()
    names = options.names or list(RECIPES)
    if unknown := set(names) - set(RECIPES):
        parser.error(f"there is no recipe {', '.join(unknown)}")

    steps = [["scripts/install-packages", *{RECIPES[name].product for name in names}]]
    if not options.program:
        steps += [
            ["scripts/install-packages", "build", "test"],
            ["cmake", "--preset", "release", "--log-level=WARNING"],
            ["cmake", "--build", "build", "--parallel", str(os.cpu_count()), "--target", "order-proxy"],
        ]
    if any(subprocess.run(step, cwd=CHECKOUT).returncode != 0 for step in steps):
        return 2
    program = (options.program or CHECKOUT / "build/order-proxy").absolute()
    with ThreadPoolExecutor(options.jobs) as pool:
        return 0 if all(list(pool.map(lambda name: passes(name, program, options.seed), names))) else 1


if __name__ == "__main__":
    sys.exit(main())
