#include "expr/host_reads.h"

#include "model/qualifiers.h"
#include "model/value.h"

#include <string.h>

enum { BYTES_PER_QUESTION = 4096 };

const char *ts_read_by_host(ts_slot slot, ts_space space, uint64_t address, uint8_t *into,
                            uint32_t size) {
    if (address > UINT64_MAX - size) // cuda-gdb crashes on a range that wraps.
        return "cannot access memory";
    for (uint32_t done = 0, step; done < size; done += step) {
        step = TS_MIN(size - done, BYTES_PER_QUESTION);
        const char *bytes =
            ts_format("*(%s unsigned char *)0x%lx@%u", ts_qualifier(space), address + done, step);
        ts_value value;
        ts_error error = ts_symbols->evaluate((ts_viewpoint){slot, 0}, bytes, &value);
        if (error == ts_interrupted)
            return ts_message(error);
        if (error || value.type->size != step)
            return error && strstr(ts_message(error), "corefile") ? "not in the dump"
                                                                  : "cannot access memory";
        memcpy(into + done, step > sizeof value.bits ? value.bytes : (uint8_t *)&value.bits, step);
    }
    return NULL;
}

ts_value ts_value_by_host(ts_viewpoint viewpoint, const char *text) {
    ts_value value;
    ts_error error = ts_symbols->evaluate(viewpoint, text, &value);
    return error ? ts_unavailable(ts_message(strstr(ts_message(error), "optimized out")
                                                 ? ts_errorf("optimized out")
                                                 : error))
                 : value;
}
