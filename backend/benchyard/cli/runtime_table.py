"""The table of a node's runtimes. An item has the fields of a `RuntimeProfile`, and a name."""

from benchyard.cli.output import Columns
from benchyard.core.runtimes import RuntimeProfile

RUNTIME_COLUMNS: Columns = {
    "Runtime": "name",
    "Versions": lambda each: RuntimeProfile.model_validate(each).describe_versions(),
    "Problems": lambda each: "; ".join(RuntimeProfile.model_validate(each).list_problems()),
}
