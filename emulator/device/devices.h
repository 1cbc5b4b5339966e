// The devices that a program sees. They share one scheduler, and differ in the memory they reach.
#pragma once

#include "emulator/device/runtime.h"

#pragma GCC visibility push(hidden)

enum { TSRT_MOST_DEVICES = 8 };

// The number in a variable of the environment. It exits unless that is from 1 to `most`.
int tsrt_number_in(const char *variable, int usual, int most);
int tsrt_device_count(void);
// A CUDA thread's is its launch's.
int tsrt_current_device(void);
void tsrt_choose_device(int device);

// What each device has let the others do with its memory, as masks of devices.
extern struct tsrt_grants {
    uint32_t peers, pool_readers, pool_writers;
} tsrt_grants[TSRT_MOST_DEVICES];

#pragma GCC visibility pop
