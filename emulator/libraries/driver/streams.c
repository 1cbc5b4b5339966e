// The driver's streams and events, and the graphs that it captures.
#include "emulator/api/streams.h"

#include "emulator/libraries/driver/entries.h"

// clang-format off
TSRT_DRIVER(cuStreamCreate, (cudaStream_t *stream, unsigned flags),
            cudaStreamCreateWithFlags(stream, flags))
TSRT_DRIVER(cuStreamCreateWithPriority, (cudaStream_t *stream, unsigned flags, int priority),
            cudaStreamCreateWithPriority(stream, flags, priority))
TSRT_DRIVER(cuStreamDestroy_v2, (cudaStream_t stream), cudaStreamDestroy(stream))
TSRT_DRIVER_IN_STREAM(cuStreamGetFlags, (cudaStream_t stream, unsigned *flags),
                      cudaStreamGetFlags(stream, flags))
TSRT_DRIVER_IN_STREAM(cuStreamGetPriority, (cudaStream_t stream, int *priority),
                      cudaStreamGetPriority(stream, priority))
TSRT_DRIVER_IN_STREAM(cuStreamGetDevice, (cudaStream_t stream, int *device),
                      TSRT_CALL(tsrt_find_stream(&stream) ?: TSRT_GIVE(device, stream->device)))
TSRT_DRIVER_IN_STREAM(cuStreamGetCtx, (cudaStream_t stream, tsrt_context **context),
                      TSRT_CALL(tsrt_find_stream(&stream)
                                    ?: TSRT_GIVE(context, tsrt_context_of_device(stream->device))))
TSRT_DRIVER_IN_STREAM(cuStreamSetAttribute,
                      (cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue *value),
                      cudaStreamSetAttribute(stream, attribute, value))
TSRT_DRIVER_IN_STREAM(cuStreamQuery, (cudaStream_t stream), cudaStreamQuery(stream))
TSRT_DRIVER_IN_STREAM(cuStreamSynchronize, (cudaStream_t stream), cudaStreamSynchronize(stream))
TSRT_DRIVER_IN_STREAM(cuStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
                      cudaStreamWaitEvent(stream, event, flags))
TSRT_DRIVER_IN_STREAM(cuStreamAddCallback,
                      (cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags),
                      cudaStreamAddCallback(stream, callback, data, flags))
TSRT_DRIVER_IN_STREAM(cuLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
                      cudaLaunchHostFunc(stream, function, data))

TSRT_DRIVER(cuEventCreate, (cudaEvent_t *event, unsigned flags), cudaEventCreateWithFlags(event, flags))
TSRT_DRIVER(cuEventDestroy_v2, (cudaEvent_t event), cudaEventDestroy(event))
TSRT_DRIVER_IN_STREAM(cuEventRecord, (cudaEvent_t event, cudaStream_t stream),
                      cudaEventRecord(event, stream))
TSRT_DRIVER(cuEventQuery, (cudaEvent_t event), cudaEventQuery(event))
TSRT_DRIVER(cuEventSynchronize, (cudaEvent_t event), cudaEventSynchronize(event))
TSRT_DRIVER(cuEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
            cudaEventElapsedTime(milliseconds, start, end))
TSRT_DRIVER(cuEventElapsedTime_v2, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
            cudaEventElapsedTime(milliseconds, start, end))
TSRT_DRIVER(cuIpcGetEventHandle, (cudaIpcEventHandle_t *handle, cudaEvent_t event),
            cudaIpcGetEventHandle(handle, event))
TSRT_DRIVER(cuIpcOpenEventHandle, (cudaEvent_t *event, cudaIpcEventHandle_t handle),
            cudaIpcOpenEventHandle(event, handle))

TSRT_DRIVER_IN_STREAM(cuStreamBeginCapture_v2, (cudaStream_t stream, cudaStreamCaptureMode mode),
                      cudaStreamBeginCapture(stream, mode))
TSRT_DRIVER_IN_STREAM(cuStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
                      cudaStreamEndCapture(stream, graph))
TSRT_DRIVER_IN_STREAM(cuStreamIsCapturing, (cudaStream_t stream, cudaStreamCaptureStatus *status),
                      cudaStreamIsCapturing(stream, status))
TSRT_DRIVER(cuGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
            cudaGraphGetNodes(graph, nodes, count))
TSRT_DRIVER(cuGraphDestroy, (cudaGraph_t graph), cudaGraphDestroy(graph))
TSRT_DRIVER(cuGraphInstantiateWithFlags, (cudaGraphExec_t *program, cudaGraph_t graph, uint64_t flags),
            cudaGraphInstantiate(program, graph, flags))
TSRT_DRIVER_IN_STREAM(cuGraphUpload, (cudaGraphExec_t program, cudaStream_t stream),
                      cudaGraphUpload(program, stream))
TSRT_DRIVER_IN_STREAM(cuGraphLaunch, (cudaGraphExec_t program, cudaStream_t stream),
                      cudaGraphLaunch(program, stream))
TSRT_DRIVER(cuGraphExecDestroy, (cudaGraphExec_t program), cudaGraphExecDestroy(program))
// clang-format on
