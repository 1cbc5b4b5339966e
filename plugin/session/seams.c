#include "tilescope/gates.h"
#include "tilescope/process.h"

const ts_host_ops *ts_host;
const ts_symbols_ops *ts_symbols;
const ts_process_ops *ts_process;
const ts_gate_client *ts_gates;

const char ts_ask_host[] = "only the debugger can read it";
