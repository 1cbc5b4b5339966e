// The copies and fills that can change the bytes of a write catch.
#include "agent/debugger.h"
#include "agent/failures.h"
#include "agent/hooks.h"
#include "agent/writes.h"

static bool is_initialised;

// The runtime tries some calls before it starts the driver, and then the agent's would fail too.
AGENT_HOOK(cuInit, unsigned flags) {
    int result = AGENT_REAL(cuInit)(flags);
    if (!result)
        TS_AGENT_PUBLISH(is_initialised, true);
    return result;
}

static agent_comparison begin(const char *call, cu_handle stream, ts_gate_span reach) {
    agent_comparison comparison = {call, stream, NULL, agent_watches_of_copy(reach), reach};
    int status = 0;
    if (comparison.watches && TS_AGENT_READ(is_initialised) && agent_has_driver()) {
        cu_handle owner = agent_current_context();
        bool is_known = stream <= CU_THREAD_STREAM ? owner : !driver.cuStreamGetCtx(stream, &owner);
        if (is_known && !driver.cuStreamIsCapturing(stream, &status) && !status) {
            AGENT_HOLD(&agent_tables);
            comparison.context = agent_context_at(owner);
        }
    }
    if (!comparison.context)
        comparison.watches = 0;
    agent_begin_comparison(&comparison);
    return comparison;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOOK_WRITE(name, suffix, call, waits, stream, reach, parameters, arguments)                \
    AGENT_HOOK_PAIR(name, suffix, parameters, arguments) {                                         \
        AGENT_WORK;                                                                                \
        if (!is_at_work || !shared->watch_count)                                                   \
            return waits ? agent_after_wait(real arguments) : real arguments;                      \
        agent_comparison comparison = begin(call, AGENT_STREAM(stream), reach);                    \
        int result = real arguments;                                                               \
        agent_end_comparison(&comparison);                                                         \
        return result;                                                                             \
    }
#define HOOK_BLOCKING(name, version, reach, parameters, arguments)                                 \
    HOOK_WRITE(name##version, _ptds, #name, true, (cu_handle)0, reach, parameters, arguments)
#define HOOK_ASYNC(name, version, reach, parameters, arguments)                                    \
    HOOK_WRITE(name##version, _ptsz, #name, false, stream, reach,                                  \
               (AGENT_LIST parameters, cu_handle stream), (AGENT_LIST arguments, stream))
#define HOOK_BOTH(name, version, async_version, reach, parameters, arguments)                      \
    HOOK_BLOCKING(name, version, reach, parameters, arguments)                                     \
    HOOK_ASYNC(name##Async, async_version, reach, parameters, arguments)

#define BYTES(count) ((ts_gate_span){to, count})
#define HOOK_COPY(name, version)                                                                   \
    HOOK_BOTH(name, version, version, BYTES(size), (uint64_t to, uint64_t from, size_t size),      \
              (to, from, size))
// These are rare, so their descriptions are not read.
#define HOOK_DESCRIBED(name, version)                                                              \
    HOOK_BOTH(name, version, version, AGENT_ANYWHERE, (const void *copy), (copy))
#define HOOK_FILLS(bits, type)                                                                     \
    HOOK_BOTH(cuMemsetD##bits, _v2, , BYTES(count * sizeof value),                                 \
              (uint64_t to, type value, size_t count), (to, value, count))                         \
    HOOK_BOTH(cuMemsetD2D##bits, _v2, , BYTES(pitch *height + width * sizeof value),               \
              (uint64_t to, size_t pitch, type value, size_t width, size_t height),                \
              (to, pitch, value, width, height))
#define HOOK_VALUE(name, type)                                                                     \
    HOOK_WRITE(name##_v2, _ptsz, #name, false, stream, BYTES(sizeof value),                        \
               (cu_handle stream, uint64_t to, type value, unsigned flags),                        \
               (stream, to, value, flags))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
HOOK_COPY(cuMemcpy, )
HOOK_COPY(cuMemcpyHtoD, _v2)
HOOK_COPY(cuMemcpyDtoD, _v2)
HOOK_COPY(cuMemcpyDtoH, _v2)
HOOK_DESCRIBED(cuMemcpy2D, _v2)
HOOK_DESCRIBED(cuMemcpy3D, _v2)
HOOK_DESCRIBED(cuMemcpy3DPeer, )
HOOK_FILLS(8, uint8_t)
HOOK_FILLS(16, uint16_t)
HOOK_FILLS(32, uint32_t)
HOOK_VALUE(cuStreamWriteValue32, uint32_t)
HOOK_VALUE(cuStreamWriteValue64, uint64_t)
HOOK_BLOCKING(cuMemcpy2DUnaligned, _v2, AGENT_ANYWHERE, (const void *copy), (copy))
HOOK_BLOCKING(cuMemcpyAtoD, _v2, BYTES(size),
              (uint64_t to, cu_handle array, size_t offset, size_t size), (to, array, offset, size))
HOOK_BOTH(cuMemcpyPeer, , , BYTES(size),
          (uint64_t to, cu_handle taker, uint64_t from, cu_handle giver, size_t size),
          (to, taker, from, giver, size))
HOOK_ASYNC(cuMemcpyBatchAsync, , AGENT_ANYWHERE,
           (void *to, void *from, void *sizes, size_t count, void *traits, void *firsts,
            size_t trait_count, void *failed),
           (to, from, sizes, count, traits, firsts, trait_count, failed))
HOOK_ASYNC(cuMemcpyBatchAsync, _v2, AGENT_ANYWHERE,
           (void *to, void *from, void *sizes, size_t count, void *traits, void *firsts,
            size_t trait_count),
           (to, from, sizes, count, traits, firsts, trait_count))
HOOK_ASYNC(cuMemcpy3DBatchAsync, , AGENT_ANYWHERE,
           (size_t count, void *copies, void *failed, uint64_t flags),
           (count, copies, failed, flags))
HOOK_ASYNC(cuMemcpy3DBatchAsync, _v2, AGENT_ANYWHERE,
           (size_t count, void *copies, uint64_t flags), (count, copies, flags))
HOOK_WRITE(cuStreamBatchMemOp_v2, _ptsz, "cuStreamBatchMemOp", false, stream, AGENT_ANYWHERE,
           (cu_handle stream, unsigned count, void *operations, unsigned flags),
           (stream, count, operations, flags))
// clang-format on
