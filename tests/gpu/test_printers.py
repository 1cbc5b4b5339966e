from harness import at


def test_thrust_containers_from_the_host(start):
    debugger = start("vectors.cu", at("vectors.cu", "FILLED"))
    debugger("set may-call-functions off")
    debugger("set width 0")
    debugger("set print elements unlimited")
    squares = ", ".join(str(i * i) for i in range(2048))
    heading = "thrust::device_vector of length 2048, capacity 2048"
    assert debugger.value("squares") == f"{heading} = {{{squares}}}"
    assert debugger.value("halves").endswith("capacity 2 = {{0, -0.5}, {1, -0.5}}")
    assert debugger.value("empty") == "thrust::device_vector of length 0, capacity 0"
    assert debugger.value("third").endswith("= {[0] = 9}")
    assert "<unavailable: " in debugger.value("wild")
    assert debugger.value("status") == "cudaSuccess (0)"
    assert "exited normally" in debugger("continue")
