"""Launches counted.cu's kernel through the driver API, from a file of PTX and from a fatbin."""

import ctypes
import sys
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path

driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def launch_ten(module):
    kernel, given, last = c_void_p(), c_int(0), c_int()
    call("cuModuleGetFunction", byref(kernel), module, b"counted")
    values = (c_void_p * 3)(*map(ctypes.addressof, [out, counter, given]))
    for launch in range(10):
        call("cuLaunchKernel", kernel, 4000 + launch, 1, 1, 256, 1, 1, 0, None, values, None)
    call("cuMemcpyDtoH_v2", byref(last), out, c_size_t(4))
    call("cuModuleUnload", module)
    return last.value != 27


context, out, counter, from_text, from_file = (c_void_p() for _ in range(5))
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuMemAlloc_v2", byref(out), c_size_t(4 * 4010 * 256))
call("cuMemAlloc_v2", byref(counter), c_size_t(4))
call("cuMemsetD8_v2", counter, 0, c_size_t(4))
call("cuModuleLoadData", byref(from_text), Path(sys.argv[1]).read_bytes())
bad = launch_ten(from_text)
call("cuModuleLoad", byref(from_file), sys.argv[2].encode())
bad += launch_ten(from_file)
print(f"RESULT bad={bad}")
