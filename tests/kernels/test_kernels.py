import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from helpers import COMMAND

from truecast.consensus.categorical.mixtures import ml_poly
from truecast.kernels import formula, lanes, processor
from truecast.kernels.array_compiler import compiled_on_arrays
from truecast.kernels.streams import seeded_streams


def test_the_vectorisable_exponential_is_accurate():
    compiled = numba.njit(lambda x: formula.exp(x))
    points = np.concatenate([np.linspace(-700, 700, 5001), np.linspace(-1, 1, 5001)])
    assert abs(np.array(list(map(compiled, points))) / np.exp(points) - 1).max() < 5e-16


def test_streams_are_xoshiro256_plus():
    stream = seeded_streams(3, range(1)).ravel()
    s, advance = stream.view(np.uint64).tolist(), numba.njit(lambda x: lanes.next_uniform(x))
    for _ in range(100):
        assert advance(stream) == (((s[0] + s[3]) % 2**64 >> 12) + 0.5) / 2**52
        shifted = (s[1] << 17) % 2**64
        for target, source in ((2, 0), (3, 1), (1, 2), (0, 3)):
            s[target] ^= s[source]
        s[2] ^= shifted
        s[3] = (s[3] << 45 | s[3] >> 19) % 2**64


def test_the_cache_follows_a_formula_and_a_constant_in_any_folder(tmp_path):
    files = {
        "deep/er/constants.py": "SCALE = 2.0",
        "deep/helper.py": "from deep.er.constants import SCALE\n"
        "from truecast.kernels.formula import formula\n"
        "@formula\ndef scaled(x): return SCALE * x",
        "run.py": "from deep import helper\nfrom truecast.kernels.compiler import compiled\n"
        "def driver(x): return helper.scaled(x)\nprint(compiled(driver)(3.0))",
    }

    def run(changed="run.py", old="", new=""):
        files[changed] = files[changed].replace(old, new)
        (tmp_path / changed).write_text(files[changed])
        return float(subprocess.check_output([sys.executable, "-B", tmp_path / "run.py"]))

    (tmp_path / "deep/er").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert run() == 6
    assert run("deep/helper.py", "SCALE * x", "SCALE + x") == 5
    assert run("deep/er/constants.py", "2.0", "4.0") == 7


def test_a_formula_that_calls_numpy_is_kept_on_disk():
    def driver(memory, ballot):
        return ml_poly(memory, ballot)

    assert compiled_on_arrays(driver).stats.cache_path


SIMULATIONS = """
import hashlib, numpy as np, truecast as tc
from truecast.kernels.processor import WIDTH
digest = hashlib.sha256()
for rule, n_experts in ("chord-exp3:eta=0.3", 7), ("exp3:eta=0.01", 23):
    losses = np.random.default_rng(0).random((700, n_experts))
    result = tc.simulate(rule, losses, replicates=75, seed=1, checkpoints=5)
    for figures in result.regrets, result.regret_paths, result.weight_paths:
        digest.update(figures.tobytes())
print(WIDTH, digest.hexdigest())
"""


@pytest.mark.skipif(processor.REGISTER < 4, reason="this processor runs only the narrowest lanes")
def test_no_bit_of_a_simulation_depends_on_the_width():
    def run(**settings):
        command = [sys.executable, "-c", SIMULATIONS]
        return subprocess.check_output(command, env=os.environ | settings, text=True).split()

    narrower = ["", "+avx2,+fma"] if processor.REGISTER == 8 else [""]
    runs = [run(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=each) for each in narrower]
    widths, digests = zip(*runs, run(), strict=True)
    assert len(set(widths)) == len(widths) and len(set(digests)) == 1


SIMULATE = [*COMMAND, "simulate", "wsu", "--horizon", "99", "--json"]


def spoil_the_middle(stored):
    """It leaves a pickle that loads, around machine code that is wrong."""
    start = stored.index(b"\x7fELF") + 200 if b"\x7fELF" in stored else len(stored) // 2
    return stored[:start] + b"\xcc" * 500 + stored[start + 500 :]


def test_a_full_or_damaged_cache_stops_nothing_and_mends_itself(tmp_path):
    resource = pytest.importorskip("resource")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}

    def simulate(**options):
        return subprocess.check_output(SIMULATE, env=environment, **options)

    def cached():
        return {file: file.read_bytes() for file in tmp_path.rglob("*.nb?")}

    first = simulate(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert not cached() and simulate() == first
    for ending, spoil in ((".nbi", lambda stored: stored[:40]), (".nbc", spoil_the_middle)):
        spoiled = {file: spoil(x) for file, x in cached().items() if file.suffix == ending}
        for file, content in spoiled.items():
            file.write_bytes(content)
        assert simulate() == first
        assert spoiled and not spoiled.items() & cached().items()
