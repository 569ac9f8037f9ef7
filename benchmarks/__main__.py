"""Every kernel beside its peers: `python -m benchmarks`."""

import subprocess
import sys

for table in ("kernels", "stream"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{table}"], check=True)
