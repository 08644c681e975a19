"""How many replicates to play at once on this processor. No result depends on it."""

from numba import config
from numba.core.codegen import get_host_cpu_features

#: Those that numba compiles for, which also key its cache.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

#: The doubles in one vector register.
REGISTER = 8 if "+avx512f" in _FEATURES else 4 if "+avx" in _FEATURES else 2
#: Four registers: enough independent work to hide the latency of a division.
WIDTH = 4 * REGISTER
#: Replicates are dealt to jobs, and added up, in groups of this many. Every width divides it.
GROUP = 32
#: Up to this many experts, it measures faster to compile a loop for their exact number.
UNROLL_UP_TO = 6 if REGISTER == 8 else 12
