"""What a released version gave, this one must give. `tests/net.py` explains the recording."""

import contextlib

import pytest

import net

RELEASES = net.recorded()
RECORDED = {case: (outputs, each["keys"]) for each in RELEASES for case, outputs in each["cases"].items()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("net")):
        return net.run_cases()


@pytest.mark.parametrize("case", net.CASES)
def test_a_case_gives_what_was_recorded(results, case):
    expected, keys = RECORDED[case]
    outputs = {name: results[case].get(name) for name in expected}
    assert net.digests(outputs, keys) == expected, outputs


@pytest.mark.parametrize("release", RELEASES)
def test_released_flags_and_parameters_still_exist(release):
    now = net.interface()
    assert {name: lost for name, then in release["interface"].items() if (lost := set(then) - set(now[name]))} == {}
