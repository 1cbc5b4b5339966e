import re
import subprocess

from harness import Debugger, at, compiled


def test_attach_and_detach():
    program = compiled("travel.cu")
    with subprocess.Popen([program, "gate"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "LAUNCHED\n"
            with Debugger(program) as debugger:
                debugger(f"attach {process.pid}")
                assert debugger.json("triage")["findings"][0]["kind"] == "polling-loop"
                debugger("tile focus 1")
                debugger("set var *flag = 1")
                assert (
                    debugger.json(f"run-to {at('travel.cu', 'GATE_OPEN')}")["outcome"] == "reached"
                )
                assert debugger.column("--thread 3 t") == [3]
                debugger("tile freeze")
                assert "Only frozen work" in debugger("continue")
                debugger("detach")
            assert process.communicate(timeout=20)[0] == "RESULT no error\nSUM 129\n"
        finally:
            process.kill()


def test_through_cuda_gdbserver():
    program = compiled("ring_sum.cu")
    command = ["cuda-gdbserver", "127.0.0.1:0", program, "8", "64"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            port = next(
                found[1] for line in server.stdout if (found := re.search(r"port (\d+)", line))
            )
            with Debugger(program) as debugger:
                debugger("set sysroot /")
                debugger(f"target remote 127.0.0.1:{port}")
                debugger("tile break ring_sum.cu:11 --tile 3 --thread 40")
                assert "thread 40 of tile 3" in debugger("continue")
                debugger("delete")
                assert debugger.json("run-to ring_sum.cu:16")["outcome"] == "reached"
                assert debugger.json("next")["outcome"] == "reached"
                assert debugger.column("gid") == list(range(192, 256))
                debugger("tile freeze")
                debugger("tile break ring_sum.cu:23 --tile 6 --thread 1")
                assert "thread 1 of tile 6" in debugger("continue")
                assert "Only frozen work" in debugger("continue")
                assert [row["line"] for row in debugger.json("threads --tile 3")["rows"]] == [17]
                debugger("tile thaw all")
                debugger("continue")
            assert "bad=0" in server.communicate(timeout=20)[0]
        finally:
            server.kill()
