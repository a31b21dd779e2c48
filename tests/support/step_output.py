"""Pieces of a failed step's output that several tests use."""

IMPORT_ERROR = "ImportError: cannot import name 'total' from 'shop.cart'"
TRACEBACK = (
    'Traceback (most recent call last):\n  File "tools/run.py", line 3, in <module>\n'
    f"    import x\n{IMPORT_ERROR}\n"
)
NO_HOST = "fatal: unable to access 'https://example.com/': Could not resolve host: example.com"


def pytest_run(test, message):
    return (
        f"=== test session starts ===\n=== FAILURES ===\n___ {test} ___\nE       {message}\n"
        f"FAILED tests/test_cart.py::{test} - {message}\n=== 1 failed, 3 passed in 0.10s ===\n"
    )
