from tests.support.comparing import fleet, get, pytest_generate_tests, settings  # noqa: F401
