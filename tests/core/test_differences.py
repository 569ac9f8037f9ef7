from benchyard.core.differences import differences, environment_differences

BEFORE = {"numpy": "2.4", "kernel": "6.1", "governor": None, "bios": "7"}
AFTER = {"numpy": "2.5", "kernel": "6.1", "governor": "powersave"}


def test_added_removed_and_changed_values_differ():
    found = list(map(str, differences(BEFORE, AFTER)))
    assert found == ["bios 7 → unset", "governor unset → powersave", "numpy 2.4 → 2.5"]


def test_a_fact_that_is_unknown_on_one_side_is_not_a_change_of_the_environment():
    assert list(map(str, environment_differences(BEFORE, AFTER))) == ["numpy 2.4 → 2.5"]
