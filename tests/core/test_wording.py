from benchyard.core.wording import all_of, format_percent


def test_a_percentage_that_rounds_to_zero_has_no_sign():
    fractions = [0.1234, -0.05, -0.0001, None]
    assert [format_percent(each) for each in fractions] == ["12.3%", "−5.0%", "0.0%", "–"]


def test_a_list_reads_as_in_a_sentence():
    assert [all_of("abc"[:count]) for count in (1, 2, 3)] == ["a", "a and b", "a, b and c"]
