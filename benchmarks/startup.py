"""`sourcebook --help` against importing the graph, each as a whole process.

Usage: python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import time

RUNS = 9


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-P", *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    pairs = [
        (seconds("-m", "sourcebook", "--help"), seconds("-c", "import sourcebook.graph")) for _ in range(RUNS)
    ]
    helped, imported = map(statistics.median, zip(*pairs, strict=True))
    print(f"--help {helped:.3f} s, importing the graph {imported:.2f} s, ratio {helped / imported:.3f}")
