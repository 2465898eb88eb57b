import subprocess
import sys

import pytest

FIGURES = []


@pytest.fixture
def figure():
    """Adds a line to the summary at the end."""
    return FIGURES.append


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures")
    for line in FIGURES:
        terminalreporter.line(line)


@pytest.fixture
def command():
    """Runs hoibench in a new process. Returns its seconds and its peak memory in MB."""

    def run(*arguments):
        # Started from a small process, since a child's peak counts its parent's memory.
        measure = (
            "import resource, subprocess, sys, time; start = time.perf_counter()\n"
            "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
            "usage = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
            "print(time.perf_counter() - start, usage.ru_maxrss / 1024)"
        )
        hoibench = [sys.executable, "-m", "hoibench", *map(str, arguments)]
        output = subprocess.check_output([sys.executable, "-c", measure, *hoibench], text=True)
        return tuple(map(float, output.split()))

    return run
