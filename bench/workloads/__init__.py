"""Whole programs in plain NumPy, and the same programs as each peer's users would write them."""

from workloads.plain import WORKLOADS
from workloads.workload import Workload, assert_close

__all__ = ["WORKLOADS", "Workload", "assert_close"]
