// What can be told cheaply of an image of GPU code, which the program gives without its size.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const void *bytes; // A fatbin, a cubin, or PTX with its NUL.
    size_t size;
    bool may_be_debug;
} agent_image;

// The size is 0 for an image that reaches past `room`.
agent_image agent_examine_image(const void *given, size_t room);
