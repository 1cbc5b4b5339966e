// Gives compiled device code its safepoints: the places where the emulator can hold a thread.
#pragma once

#include "base/text.h"

// A function that is `__device__` or `__global__`, from its first token to its closing brace.
typedef struct {
    const char *file; // As the preprocessor's line markers name it, unescaped.
    uint32_t first_line, last_line;
} ts_device_range;

typedef TS_LIST(ts_device_range) ts_device_ranges;

// The rewriter puts this in place of `__global__`. The alignment marks a kernel in the assembly.
#define TS_KERNEL_ATTRIBUTES "__attribute__((noinline, aligned(512)))"

// Takes what g++ or clang++ wrote for x86-64 with -S -g -O0 -fno-omit-frame-pointer -mno-red-zone
// -fno-stack-protector -fsanitize=thread.
const char *ts_add_safepoints(const char *assembly, const ts_device_ranges *ranges);
