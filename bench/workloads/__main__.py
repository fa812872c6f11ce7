"""Prints the nanoseconds per element of fused programs, and their leads over some peers:
PYTHONPATH=bench:build/python python -m workloads adam kepler -n 1e5 1e7 -p numba JAX"""

import argparse

from isolation import isolated

from workloads import WORKLOADS
from workloads.timing import PEERS, print_times

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="program", help=", ".join(WORKLOADS))
parser.add_argument("-n", "--elements", nargs="+", type=float, default=[1e5])
parser.add_argument("-p", "--peers", nargs="*", choices=PEERS, default=["NumPy"])
options = parser.parse_args()
sizes = [int(size) for size in options.elements]
isolated(print_times, options.names or list(WORKLOADS), sizes, options.peers)
