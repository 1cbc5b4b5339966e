"""Runs inside GDB, for test_failures.py. It makes each question to the debugger fail in turn."""

import collections
import itertools
import os
import re
import signal

import gdb

from tilescope import _core
from tilescope.gdb.commands import _host

INJECTED = "injected failure"
INTERRUPTED = "<interrupted>"
# The time, and the way by which the values were read: a failed way may give place to another.
INCIDENTAL = re.compile(r'"written": "[^"]*"|"by_debugger": [^]]*|in (its value|shared memory).*')

asked = collections.Counter()
aim = None


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def fail():
    # Work that holds Ctrl-C back, such as restoring the focus, cannot be left half done.
    if signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, []):
        raise gdb.error(INJECTED)


def spy_on(name, method):
    def spy(*arguments):
        asked[name] += 1
        if aim and aim[:2] == (name, asked[name]):
            aim[2]()
        return method(*arguments)

    setattr(_host, name, spy)


for each in dir(_host):
    # `inferior` is GDB's own function, which Ctrl-C cannot fail, and `classify` is no question.
    if each[0] != "_" and each not in ("inferior", "classify") and callable(getattr(_host, each)):
        spy_on(each, getattr(_host, each))


def outcome(command, trial=None):
    global aim
    asked.clear()
    try:
        aim = trial
        return INCIDENTAL.sub("", gdb.execute(command, to_string=True))
    except KeyboardInterrupt:
        return INTERRUPTED
    except gdb.error as error:
        return f"<error: {error}>"
    finally:
        aim = None


def trials():
    """Each turn of each question that the latest command asked."""
    found = []
    for name, count in asked.items():
        turns = range(1, count + 1)
        found += itertools.product([name], turns, (press_ctrl_c, fail))
    return found


def surroundings():
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    calls = gdb.parameter("may-call-functions")
    return _host.focused(), gdb.selected_frame().level(), calls, signal.SIGINT in mask


def describe(trial, fault, text):
    return f"{trial[2].__name__} at {trial[0]} #{trial[1]}: {fault}: {text}"


def difference(got, right):
    start = max(len(os.path.commonprefix([got, right])) - 40, 0)
    return f"{got[start : start + 160]!r}, not {right[start : start + 160]!r}"


def sweep_view(command):
    """Gives the number of trials, and what went wrong."""
    _core.notify("code")  # Nothing about the code is cached, as in a new debugger.
    right = outcome(command)
    assert not right.startswith("<"), right
    planned, before, faults = trials(), surroundings(), []
    for trial in planned:
        _core.notify("code")
        got = outcome(command, trial)
        if trial[2] is press_ctrl_c:
            is_fine = got == INTERRUPTED or asked[trial[0]] < trial[1]
        else:
            is_fine = got == right or got.startswith("<error") or INJECTED in got
        if not is_fine:
            faults.append(describe(trial, "it answered", difference(got, right)))
        if surroundings() != before:
            faults.append(describe(trial, "it left", surroundings()))
        if (later := outcome(command)) != right:
            faults.append(describe(trial, "the next command answered", difference(later, right)))
    return len(planned), faults


def sweep_stop(counter):
    """The program is at a tile breakpoint, and `counter` grows by one from each hit to the next."""

    def count():
        return int(gdb.parse_and_eval(counter))

    outcome("continue")
    planned, faults = trials(), []
    for trial in planned:
        before = count()
        got = outcome("continue", trial)
        # Ctrl-C or the failure may stop the program early, but it must not pass the hit.
        if count() > before + 1:
            faults.append(describe(trial, "it passed the hit", got))
        # A Ctrl-C that was held back may still be on its way.
        for _ in range(3):
            if count() <= before + 1:
                later = outcome("continue")
        if count() != before + 2 or "tile 0" not in later:
            faults.append(describe(trial, f"the next stop was {count() - before} hits on", later))
    return len(planned), faults
