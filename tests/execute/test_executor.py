import os
import sys
import time
from functools import partial
from importlib import import_module

import psutil
import pytest

from iou_cli.errors import InputError
from iou_cli.execute import Executor

from support import wait_until

MANY = range(6000)


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("count", [0, 1, 500])
def test_results_and_progress_keep_their_order(workers, count):
    seen = []

    def square(n):
        time.sleep(0.002 * (n % 50 == 0))
        return n * n

    executor = Executor(workers, progress=lambda done, total: seen.append((done, total)))
    assert executor.map(square, range(count)) == [n * n for n in range(count)]
    assert seen == sorted(seen) and seen[-1:] == [(count, count)][:count]


def test_the_earliest_failure_is_raised_even_when_it_comes_last():
    def fail(n):
        time.sleep(0.1 * (n == 3))
        if n in (3, 150):
            raise InputError(f"item {n}")

    with pytest.raises(InputError, match="item 3"):
        Executor(4).map(fail, range(200))


@pytest.fixture
def job(tmp_path, monkeypatch):
    """A module that helper processes can import. The first process dawdles until one of them has joined in."""
    (tmp_path / "quick_job.py").write_text(
        "import os, time\n"
        "def run(parent, fatal, bad, n):\n"
        "    if os.getpid() == parent and n > 9 and not os.path.exists(__file__ + '.helped'):\n"
        "        time.sleep(0.01)\n"
        "    if os.getpid() != parent:\n"
        "        open(__file__ + '.helped', 'w').close()\n"
        "        fatal and os._exit(1)\n"
        "    if n == bad:\n"
        "        raise ValueError(n)\n"
        "    return n, os.getpid()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "quick_job", raising=False)
    run = import_module("quick_job").run
    return lambda fatal=False, bad=None: partial(run, os.getpid(), fatal, bad)


def test_many_quick_items_go_to_helpers_which_then_end(job):
    items, processes = zip(*Executor(2).map(job(), MANY, portable=True), strict=True)
    assert items == tuple(MANY)
    (helper,) = set(processes) - {os.getpid()}
    wait_until(lambda: not psutil.pid_exists(helper))


def test_the_work_of_a_dead_helper_is_done_here(job, tmp_path):
    assert Executor(2).map(job(fatal=True), MANY, portable=True) == [(n, os.getpid()) for n in MANY]
    assert (tmp_path / "quick_job.py.helped").exists()


def test_an_error_is_the_same_with_helpers(job):
    with pytest.raises(ValueError, match="5000"):
        Executor(3).map(job(bad=5000), MANY, portable=True)
