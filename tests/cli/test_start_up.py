"""What a usual run loads. Each module of ours costs it about 0.4 ms."""

import subprocess
import sys

import pytest

from iou_cli import kernels

from support import SAMPLE

SCRIPT = """
import sys
from iou_cli.cli.main import run
assert run(sys.argv[1:]) == 0
print(*sys.modules, file=sys.stderr)
"""
NEEDLESS = {
    "typer",
    "rich",
    "scipy",
    "PIL",
    "yaml",
    "tomllib",
    "difflib",
    "subprocess",
    "logging",
    "shutil",
    "numpy.ma",
}


@pytest.mark.skipif(kernels.in_use() != "compiled", reason="the twins load libraries in place of the kernels")
@pytest.mark.parametrize(
    ("command", "truth", "pred", "most_modules"),
    [("ap", "annotations.json", "detections.csv", 198), ("miou", "truth", "pred", 168)],
)
def test_a_run_on_the_sample_data_loads_little(command, truth, pred, most_modules, tmp_path):
    words = [command, SAMPLE / truth, SAMPLE / pred, "--worst", "3"]
    ran = subprocess.run([sys.executable, "-c", SCRIPT, *words], capture_output=True, check=True, cwd=tmp_path)
    loaded = set(ran.stderr.decode().split())
    ours = sorted(name for name in loaded if name.startswith("iou_cli"))
    assert f"iou_cli.metrics.{command}.evaluate" in ours
    assert len(ours) <= most_modules
    assert not loaded & NEEDLESS
    assert not loaded & {"iou_cli.geometry.rle", "iou_cli.geometry.keypoints"}
