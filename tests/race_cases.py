"""The kernels in kernels/races, and what the emulator prints about them."""

import os
import re
import subprocess

from harness import source_path


def marked_lines(source):
    """For each case, the lines that its `// CASE 1`, `// CASE 2` or `// CASE 1 2` comments mark."""
    cases = {}
    for number, text in enumerate(source_path(source).read_text().splitlines(), 1):
        if mark := re.search(r"// (\w+)((?: [12])+)$", text):
            cases.setdefault(mark[1], []).extend([number] * len(mark[2].split()))
    return cases


def run(program, *arguments, **environment):
    environment = {**os.environ, **environment}
    command = [program, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def besides_failed_calls(result):
    """Its standard error, without the explanations of calls that it makes fail on purpose."""
    return re.sub(r"tilescope: (.* failed( with \w+)?: |Further calls).*\n", "", result.stderr)


def findings(result):
    """The heading and the sorted lines of each."""
    found = re.findall(r"^tilescope: (.*):\n((?:  .*\n)+)", result.stderr, re.MULTILINE)
    side = r"(?m)^  (?!in kernel|the memory)\w.*? at \S+:(\d+)"
    return [(heading, sorted(map(int, re.findall(side, text)))) for heading, text in found]
