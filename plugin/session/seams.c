#include "tilescope/host.h"

const ts_host_ops *ts_host;
