#pragma once

#include "emulator/api/calls.h"

// It needs no lock, so a kernel may ask too.
cudaError_t tsrt_device_attribute(int *value, cudaDeviceAttr attribute, int device);
