import json
import os
import subprocess

from gpu.programs import BUILT_HERE
from harness import BUILD, CUDA_GDB, Debugger, at, compiled

SOURCE = "unbound.cu"
HEALTHY = "debugger python driver debugger-library gpu managed-memory toolkit architecture"


def statuses(report):
    print(report)
    return {check["id"]: check["status"] for check in report["checks"]}


def from_shell(**environment):
    command = [BUILD / "tilescope", "doctor", "--json", compiled(SOURCE, flags=BUILT_HERE)]
    environment = {**os.environ, "CUDA_GDB": CUDA_GDB, **environment}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    return result.returncode, statuses(json.loads(result.stdout))


def test_a_healthy_machine():
    status, found = from_shell()
    assert status == 0
    assert {found[name] for name in [*HEALTHY.split(), "device-debug-info", "sources"]} == {"ok"}


def test_a_hidden_gpu():
    status, found = from_shell(CUDA_VISIBLE_DEVICES="")
    assert (status, found["driver"], found["gpu"]) == (1, "ok", "fail")


def test_breakpoints_during_and_after_a_run():
    def reasons():
        return [check["reason"] for check in debugger.json("doctor")["checks"] if "reason" in check]

    with Debugger(compiled(SOURCE, flags=BUILT_HERE)) as debugger:
        for mark in "BUSY", "UNREACHED", "IDLE":
            debugger(f"break {at(SOURCE, mark)}")
        assert "Breakpoint 1" in debugger("run")
        found = statuses(debugger.json("doctor"))
        assert {found[name] for name in HEALTHY.split()} == {"ok"}
        assert reasons() == ["bound", "never-launched"]
        debugger("delete 1")
        assert "exited normally" in debugger("continue")
        assert reasons() == ["not-reached", "never-launched"]
