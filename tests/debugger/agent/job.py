"""For `tilescope run`: launches through the mock driver, which ctypes calls without the GIL."""

import ctypes
import runpy
import sys
import timeit

cuda = ctypes.CDLL(sys.argv[1])
context, module, kernel, stream, graph, memory = (ctypes.c_void_p() for _ in range(6))
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxPushCurrent_v2(context)
cuda.cuModuleLoadData(ctypes.byref(module), b".version 8.0")
cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"_Z10misalignedPcPi")
cuda.cuStreamCreate(ctypes.byref(stream), 0)
cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(256))  # ALLOCATION
# A framework's frames lie between the user's and the driver.
call = runpy.run_path(sys.argv[2])["call"]


def étape():
    call(cuda.cuLaunchKernel, kernel, 1, 1, 1, 32, 1, 1, 0, stream, None, None)  # LAUNCH


if "timed" in sys.argv:
    print(min(timeit.repeat(étape, number=20000, repeat=9)) / 20000)
elif "graph" in sys.argv:
    cuda.cuStreamBeginCapture_v2(stream, 0)
    étape()
    cuda.cuStreamEndCapture(stream, ctypes.byref(graph))
    cuda.cuGraphInstantiateWithFlags(ctypes.byref(graph), graph, None)
    for _ in range(6):
        call(cuda.cuGraphLaunch, graph, stream)  # REPLAY
else:
    for _ in range(3):
        étape()  # WARM_UP
    for _ in range(3):
        étape()  # LOOP
if error := cuda.cuCtxSynchronize():
    raise RuntimeError(error)
