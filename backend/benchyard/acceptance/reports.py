"""Writes an acceptance as a file: HTML for people, and JUnit XML or CSV for scripts."""

from collections.abc import Iterator
from importlib.metadata import version
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from benchyard.acceptance.presentation import Presentation, format_margin
from benchyard.core.assets import asset_folder
from benchyard.core.moments import now
from benchyard.core.spreadsheet import csv_lines
from benchyard.core.units import unit_of
from benchyard.stats.acceptance.decisions import Verdict
from benchyard.stats.acceptance.schemas import Acceptance

# A skipped test would let a CI job pass, so an inconclusive one is an error.
_JUNIT_ELEMENTS = {"fail": "failure", "inconclusive": "error"}
_CSV_COLUMNS = (
    *("node", "node_id", "node_verdict", "node_is_outlier", "result", "device", "verdict"),
    *("value", "limit", "unit", "margin", "expected", "measurements", "drift", "is_outlier"),
    *("problem", "node_problems"),
)


def html_report(answer: Acceptance) -> str:
    """One file without scripts or links to others, so that it opens offline and prints."""
    import jinja2

    frontend = asset_folder("frontend")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([frontend / "templates", frontend / "static"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("acceptance/report.html").render(
        answer=answer, view=Presentation(answer), version=version("benchyard"), written_at=now()
    )


def junit_xml(answer: Acceptance) -> str:
    """A test suite for each node, and one for the delivery, which may lack nodes."""
    root, view = Element("testsuites", name=answer.title), Presentation(answer)
    _add_test(
        SubElement(root, "testsuite", name="delivery"), "verdict", answer.verdict, answer.sentence
    )
    for node in answer.nodes:
        suite = SubElement(root, "testsuite", name=node.name, hostname=node.name)
        problems = "; ".join(problem.text for problem in node.problems)
        _add_test(suite, "verdict", node.verdict, problems, "\n".join(node.warnings))
        for result in node.results:
            value = view.format_value(answer.requirements[result.requirement], result.value)
            figures = f"{value}, margin {format_margin(result.margin)}"
            _add_test(suite, view.title(result), result.verdict, result.problem or "", figures)
    for parent in (*root, root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            parent.set(name, str(len(list(parent.iter(tag)))))
    return f"{ElementTree.tostring(root, 'utf-8', xml_declaration=True).decode()}\n"


def _add_test(suite: Element, name: str, verdict: Verdict, problem: str, output: str = "") -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=name)
    if verdict != "pass":
        SubElement(test, _JUNIT_ELEMENTS[verdict], type=verdict, message=problem)
    if output:
        SubElement(test, "system-out").text = output


def results_csv(answer: Acceptance) -> str:
    """A row for each result of each node, in base units."""

    def rows() -> Iterator[tuple[object, ...]]:
        yield _CSV_COLUMNS
        for node in answer.nodes:
            problems = "; ".join(problem.text for problem in node.problems)
            for number, result in enumerate(node.results):
                wanted = answer.requirements[result.requirement]
                yield (
                    *(node.name, node.node_id, node.verdict, node.is_outlier, wanted.title),
                    *(result.device, result.verdict, result.value, wanted.limit),
                    *(unit_of(wanted.metric).symbol, result.margin, wanted.expected),
                    *(result.measurements, result.drift, result.is_outlier, result.problem),
                    None if number else problems,
                )

    return csv_lines(rows())
