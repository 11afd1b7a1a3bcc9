"""Writing a log, and reading what joules makes of it."""

import pytest


class Logs:
    def __init__(self, joules):
        self.joules = joules
        joules.environment["TZ"] = "UTC"

    def write(self, content, name="log.csv"):
        data = content if isinstance(content, bytes) else content.encode()
        (self.joules.directory / name).write_bytes(data)
        return name

    def report(self, content, *options, phases=None, **more):
        if phases:
            options += ("--phases", self.write(phases, "phases.csv"))
        return self.joules.report(self.write(content), *options, **more)

    def total(self, content, *options, **more):
        total = self.report(content, *options, **more)["total"]
        assert total["complete"]
        return pytest.approx(total["joules"])

    def refusal(self, content, *options, phases=None, status=1, **more):
        if phases:
            options += ("--phases", self.write(phases, "phases.csv"))
        return self.joules("report", self.write(content), *options, status=status, **more).stderr


def table(header, rows):
    return "".join(f"{line}\n" for line in [header, *rows] if line is not None)


def joules_of(named):
    return {name: item["joules"] for name, item in named.items()}


def remarks(summary):
    return "\n".join(summary["notes"])
