"""Flags, keywords and help all follow from the one declaration of each option."""

import inspect
import os
import re
import subprocess

import pytest

from iou_cli.cli.main import load_commands

from support import IOU

every_command = pytest.mark.parametrize("command", load_commands(), ids=lambda command: command.name)


@every_command
def test_each_keyword_has_the_declared_default_and_is_documented(command):
    function, declared = type(command).function, {each.name: each for each in command.options.declared}
    for name, parameter in inspect.signature(function).parameters.items():
        assert declared[name].declared.is_argument or parameter.default == declared[name].declared.default, name
        assert f"{name}: {declared[name].declared.help}" in function.__doc__


def test_help_has_headings_with_the_common_options_first(iou):
    text = iou.ok("miou", "--help")
    headings = re.findall(r"^(\w.*):$", text, re.MULTILINE)
    assert headings[:3] == ["Arguments", "Scoring", "Output"] and {"Gates", "Intervals", "Running"} < set(headings)
    assert re.search(r"Gates:\n  --fail-under \[NAME=\]X", text)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("iou mi", ["miou"]), ("iou ap --prot", ["--protocol"]), ("iou miou a b --dataset c", ["cityscapes", "camvid"])],
)
def test_the_shell_completes_commands_flags_and_choices(typed, offered):
    asked = {"_IOU_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    ran = subprocess.run(IOU, env=os.environ | asked, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.split()) == (0, offered)
