"""The processor, and the versions of the peers."""

import re
import sys
from importlib import metadata
from pathlib import Path

from report import Report

PACKAGES = "numpy scipy torch numba jax numexpr pandas xarray transformers intel-cmplr-lib-rt sleef"


def processor() -> str:
    fields = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    return f"{fields.get('model name', 'Unnamed processor')}, family {fields.get('cpu family')}"


def version(package: str) -> str:
    """pip's, or else conda's."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        records = Path(sys.prefix, "conda-meta").glob(f"{package}-[0-9]*.json")
        return next((record.name.rsplit("-", 2)[1] for record in records), "(no package)")


def measure() -> Report:
    import lanewise  # here, since the process that only starts the sections imports this module

    settings = f"{lanewise.get_num_threads()} threads; {lanewise.get_isa()}"
    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES.split())
    return Report(f"{processor()}; {settings}.\nPeers: {versions}.\n")
