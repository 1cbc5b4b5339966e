#include "agent/driver.h"

#include "agent/debugger.h"
#include "agent/hooks.h"

cu_functions driver;

static bool find_functions(void *library) {
    bool is_whole = true;
#define FIND(name, ...) driver.name = agent_look_up(library, #name);
#define CHECK(name, ...) is_whole &= driver.name != NULL;
    CU_NEEDED(FIND)
    CU_LATER(FIND)
    CU_NEEDED(CHECK)
    if (!is_whole)
        agent_lose_count("the driver is older than CUDA 12.0");
    return is_whole;
}

// Two threads may both fill it in. A lock here could deadlock with the dynamic loader's own.
bool agent_has_driver(void) {
    static enum { UNKNOWN, USABLE, TOO_OLD } state;
    if (TS_AGENT_READ(state) == UNKNOWN && agent_driver_library())
        TS_AGENT_PUBLISH(state, find_functions(agent_driver_library()) ? USABLE : TOO_OLD);
    return TS_AGENT_READ(state) == USABLE;
}

cu_handle agent_current_context(void) {
    cu_handle context = 0;
    return driver.cuCtxGetCurrent(&context) ? 0 : context;
}

agent_visit agent_begin_visit(cu_handle context) {
    agent_visit visit = {CU_RELAXED_CAPTURE};
    driver.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    if (context && context != agent_current_context())
        visit.has_pushed = !driver.cuCtxPushCurrent_v2(context);
    return visit;
}

void agent_end_visit(agent_visit *visit) {
    cu_handle context;
    if (visit->has_pushed)
        driver.cuCtxPopCurrent_v2(&context);
    driver.cuThreadExchangeStreamCaptureMode(&visit->capture_mode);
}

// Unlike the call for one attribute, this one accepts any address.
agent_pointer agent_describe_pointer(uint64_t address) {
    agent_pointer its = {0};
    int wanted[] = {CU_ITS_MEMORY_TYPE,    CU_ITS_DEVICE,      CU_IT_IS_MANAGED,
                    CU_ITS_DEVICE_POINTER, CU_ITS_RANGE_START, CU_ITS_RANGE_SIZE};
    void *into[] = {&its.type,           &its.device, &its.is_managed,
                    &its.device_pointer, &its.start,  &its.size};
    bool has_failed =
        driver.cuPointerGetAttributes(sizeof wanted / sizeof *wanted, wanted, into, address);
    return has_failed ? (agent_pointer){0} : its;
}
