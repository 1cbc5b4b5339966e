// Answers what a target with gates asks of the engine.
#pragma once

#include "tilescope/gates.h"

// The binding makes it `ts_gates`.
extern const ts_gate_client ts_engine_gates;
