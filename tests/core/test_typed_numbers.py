import pytest

from benchyard.core.errors import BadInput
from benchyard.core.text import sweep_values
from benchyard.core.typed_numbers import without_separators


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,000,000", ["1000000"]),
        ("1,000, 25,088, 7", ["1000", "25088", "7"]),
        ("12 544", ["12544"]),
        ("12, 544", ["12", "544"]),
        ("64,128,256", ["64", "128", "256"]),
        ("1,128", ["1", "128"]),
        ("100,250", ["100", "250"]),
        ("1,2,all", ["1", "2", "all"]),
        ("0.5,0.25", ["0.5", "0.25"]),
    ],
)
def test_commas_that_can_mean_only_one_thing_are_read(text, values):
    assert sweep_values(text, "batch") == values


@pytest.mark.parametrize("text", ["12,544", "4,608", "50,176", "24,576", "65,536", "33,554,432"])
def test_what_could_be_one_size_or_several_is_refused(text):
    with pytest.raises(BadInput, match=f"write {text.replace(',', '')} for one value"):
        sweep_values(text, "elements")


def test_only_groups_of_three_digits_are_thousands():
    assert without_separators("12,000.50") == "12000.50"
    unclear = ["12,5", "0,500", "1,00,000", "1.200,50"]
    assert list(map(without_separators, unclear)) == unclear
