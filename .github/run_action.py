"""The step of action.yml. It installs iou apart from the job's own packages, and runs the command line in IOU_ARGS."""

import glob
import os
import shlex
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

WITH_A_REPORT = ("miou", "dice", "pq", "ap", "compare")


def install(folder):
    venv.create(folder, with_pip=True)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", Path(__file__).resolve().parents[1]], check=True)
    return python


def run(python, line, outputs):
    words = [path for word in shlex.split(line) for path in sorted(glob.glob(word)) or [word]]
    words = words[1:] if words[:1] == ["iou"] else words
    names = ["summary.md", "result.json", *(["report.html"] if words[:1] and words[0] in WITH_A_REPORT else [])]
    outputs.mkdir()
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as file:
        file.write(f"folder={outputs}\n")
    flags = [part for name in names for part in ("-o", outputs / name)]
    code = subprocess.run([python, "-P", "-m", "iou_cli", *words, *flags]).returncode
    if (outputs / "summary.md").exists():
        with open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as file:
            file.write((outputs / "summary.md").read_bytes())
    return code


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp(dir=os.environ.get("RUNNER_TEMP")))
    sys.exit(run(install(scratch / "venv"), os.environ["IOU_ARGS"], scratch / "outputs"))
