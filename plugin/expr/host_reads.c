#include "expr/host_reads.h"

#include "model/value.h"

ts_error ts_value_by_host(ts_viewpoint viewpoint, const char *text, ts_value *value) {
    ts_error error = ts_symbols->evaluate(viewpoint, text, value);
    if (error)
        *value = ts_unavailable(error->kind == TS_ERROR_OPTIMISED_OUT ? "optimized out"
                                                                      : error->message);
    return ts_only_interruption(error);
}
