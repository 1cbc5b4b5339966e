#include "tilescope/process.h"

const ts_host_ops *ts_host;
const ts_symbols_ops *ts_symbols;
const ts_process_ops *ts_process;

const char ts_ask_host[] = "only the debugger can read it";
