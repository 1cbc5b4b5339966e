// Reads the calling thread's Python frames.
#pragma once

#include <stdint.h>

// Gives where they are stored, or 0 if it has none.
uint32_t agent_python_stack(void);
