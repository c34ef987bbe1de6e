"""`make bench`: the speed benchmarks, one after another. Keep the machine quiet meanwhile."""

import subprocess
import sys

SPEED = ("stack", "peers", "scale", "features", "optimizers", "recurrent", "inspecting", "sweeps")

failed = []
for name in sys.argv[1:] or SPEED:
    print(f"\n## {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
