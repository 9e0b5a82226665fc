"""Gates as JUnit XML, which CI systems show as tests."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from iou_cli.metrics.base import ScoredResult
from iou_cli.render.document import printable


def junit(result: ScoredResult) -> bytes:
    failures = sum(not gate.passed for gate in result.gates)
    totals = {
        "name": f"iou {result.command}",
        "tests": str(len(result.gates)),
        "failures": str(failures),
        "errors": "0",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    properties = SubElement(suite, "properties")
    for name, value in result.figures().items():
        SubElement(properties, "property", name=name, value="null" if value is None else repr(value))
    for gate in result.gates:
        case, message = SubElement(suite, "testcase", classname=f"iou.{result.command}"), printable(gate.message)
        case.set("name", printable(gate.name))
        SubElement(case, *(("system-out", {}) if gate.passed else ("failure", {"message": message}))).text = message
    if result.warnings:
        SubElement(suite, "system-err").text = "\n".join(map(printable, result.warnings))
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"
