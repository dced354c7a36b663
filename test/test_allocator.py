import platform
import subprocess
import sys

import pytest

FAULTS_OVER_TEN_FRAMES = """
import resource
from ntrans_ros.allocator import reuse_freed_memory

def frame():
    return [bytearray(6 << 20) for _ in range(4)]

reuse_freed_memory()
frame()
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(10):
    frame()
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the C library is not glibc")
def test_a_frame_reuses_the_pages_of_the_one_before():
    faults = subprocess.run([sys.executable, "-c", FAULTS_OVER_TEN_FRAMES], capture_output=True, check=True).stdout
    assert int(faults) < 1000  # each frame has 6,144 pages
