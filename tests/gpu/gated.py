"""Sessions for the tests of gates. Their grids are too large for a stop in each wave of tiles, so
a test whose code is not gated runs out of time."""

import re
import time

from harness import SHARED_RUNTIME, Debugger, compiled

EXITED = "exited normally"


def program(name, build="debug"):
    return compiled(name, build, SHARED_RUNTIME)


class Session(Debugger):
    """It prints all that it hears, which pytest shows when a test fails."""

    def __init__(self, *command, timeout=10, **options):
        super().__init__("--args", *command, timeout=timeout, **options)

    def __exit__(self, failure, *rest):
        if failure:
            self.process.kill()
        super().__exit__(failure, *rest)

    def __call__(self, command):
        print(f"> {command}")
        began = time.monotonic()
        self.send(command)
        output = self.read()
        print(f"{output}[{time.monotonic() - began:.2f} s]")
        assert "SIGTRAP" not in output
        assert "__tilescope" not in output or "SIGINT" in output
        return output

    def stops(self, command, most=20):
        """Gives `tile focus --json` and what was `shown` at each stop, until the exit."""
        for _ in range(most):
            self.shown = self(command)
            if re.search(r"\[Inferior \d+ .* exited", self.shown):
                return
            yield {**self.json("focus"), "shown": self.shown}
            command = "continue"
        raise AssertionError(f"the program stopped more than {most} times")

    def line_in(self, name, place):
        """With -G, an atomic or a product of halves is a call into one of CUDA's headers."""
        if (place["file"] or "").endswith(name):
            return place["line"]
        found = re.search(rf"{name}:(\d+)", self("backtrace"))
        return found and int(found[1])

    def wait_for(self, text, shown):
        """For a program that no longer runs under the debugger."""
        return shown if text in shown else shown + self.read(until=text)


def position(stop):
    return stop["launch"], stop["tile"] and stop["tile"][0], stop["thread"] and stop["thread"][0]
