import runpy
import sys
from pathlib import Path

import pytest
import yaml

from support import ROOT, SAMPLE


@pytest.mark.parametrize(("limit", "code"), [(0.5, 0), (0.99, 1)])
def test_the_step_posts_the_summary_and_no_shell_sees_the_arguments(iou, monkeypatch, limit, code):
    monkeypatch.setenv("GITHUB_OUTPUT", "output"), monkeypatch.setenv("GITHUB_STEP_SUMMARY", "shown.md")
    line = f"miou '{SAMPLE}/tru*' '{SAMPLE}/pred' --fail-under {limit} --classes 'a b,$(touch ran),`touch ran`,d,e,f'"
    assert runpy.run_path(str(ROOT / ".github/run_action.py"))["run"](sys.executable, line, Path("out")) == code
    assert ("FAIL" in Path("shown.md").read_text()) == bool(code) and not Path("ran").exists()
    assert Path("output").read_text() == "folder=out\n" and Path("out/report.html").is_file()


def test_no_expression_is_pasted_into_a_script():
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    for path in (ROOT / ".github/workflows").iterdir():
        steps += [step for job in yaml.safe_load(path.read_text())["jobs"].values() for step in job["steps"]]
    scripts = [step["run"] for step in steps if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)
