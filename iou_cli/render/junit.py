"""Test cases as JUnit XML, which CI systems show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from iou_cli.files.text import printable


class Case(NamedTuple):
    name: str
    passed: bool
    message: str


def junit_xml(
    command: str, cases: Sequence[Case], properties: Mapping[str, float | None], warnings: Sequence[str]
) -> bytes:
    failures = sum(not case.passed for case in cases)
    totals = {"name": f"iou {command}", "tests": str(len(cases)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    listing = SubElement(suite, "properties")
    for name, value in properties.items():
        SubElement(listing, "property", name=name, value="null" if value is None else repr(value))
    taken: Counter[str] = Counter()
    for case in cases:
        taken[case.name] += 1  # CI systems merge cases of one name
        name = case.name if taken[case.name] == 1 else f"{case.name} ({taken[case.name]})"
        element = SubElement(suite, "testcase", classname=f"iou.{command}", name=printable(name))
        if case.passed:
            SubElement(element, "system-out").text = printable(case.message)
        else:
            SubElement(element, "failure", message=printable(case.message)).text = printable(case.message)
    if warnings:
        SubElement(suite, "system-err").text = "\n".join(map(printable, warnings))
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"
