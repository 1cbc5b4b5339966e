#include "commands/trace_files.h"

#include "base/system.h"
#include "report/trace.h"

ts_error ts_trace_to_file(const ts_match *match, const ts_frame *place) {
    ts_text lines = {0};
    ts_trace_lines(&lines, match, place);
    return ts_append_file(match->breakpoint->path, ts_string(&lines));
}
