"""Checks and times programs, fused beside plain: PYTHONPATH=bench python -m workloads adam"""

import argparse
from functools import partial

import lanewise
from stopwatch import figure, race, ratio, repeated

from workloads import WORKLOADS, assert_close

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="program", help=", ".join(WORKLOADS))
parser.add_argument("-n", "--elements", type=float, default=1e5)
options = parser.parse_args()
size = int(options.elements)
for name in options.names or WORKLOADS:
    workload = WORKLOADS[name]
    forms = {"Lanewise": lanewise.fuse(workload.program), "NumPy": workload.program}
    assert_close(*(form(*workload.inputs(size)) for form in forms.values()))
    field = {who: repeated(partial(form, *workload.inputs(size))) for who, form in forms.items()}
    ours, plain = race(field, size, 3).values()
    print(f"{name:20} {figure(ours):>8} ns, NumPy {figure(plain):>8} ns: {ratio(plain / ours)}")
