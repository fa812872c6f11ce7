import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_and_quiet():
    torch.manual_seed(0)
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter."""

    def run(script, check=True, **environment):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(script))
        done = subprocess.run(
            [sys.executable, path],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    return run
