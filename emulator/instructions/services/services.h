// What a kernel asks of the machine around it.
#pragma once

#include "emulator/instructions/executor.h"

// A function that PTX declares and does not define. Its cells are its result and its parameters.
typedef struct {
    const char *name;
    uint16_t cell_count;
    ts_instruction_function *run;
} tsrt_service;

// It ends with a NULL name.
extern const tsrt_service tsrt_device_runtime[];
ts_instruction_function tsrt_print, tsrt_fail_assertion, tsrt_sleep;
tsrt_decoder tsrt_decode_special_register;
