from benchyard.core.wording import format_change, format_percent, format_ratio


def test_ratios_read_plainly():
    assert list(map(format_change, [0.9, 1.00001, 0.99999, 3, None])) == [
        "−10.0%",
        "0.0%",
        "0.0%",
        "3.00×",
        "–",
    ]
    assert list(map(format_ratio, [0.0512, 1, 12.34, 1234.4])) == [
        "0.051×",
        "1.00×",
        "12.3×",
        "1234×",
    ]


def test_a_percentage_has_a_plus_sign_only_on_request_and_never_at_zero():
    fractions = [0.1234, -0.05, -0.0001, None]
    assert [format_percent(each) for each in fractions] == ["12.3%", "−5.0%", "0.0%", "–"]
    assert [format_percent(each, signed=True) for each in fractions] == [
        "+12.3%",
        "−5.0%",
        "0.0%",
        "–",
    ]
