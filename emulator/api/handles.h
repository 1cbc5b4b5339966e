// What cudaIpcMemHandle_t and cudaIpcEventHandle_t hold.
#pragma once

#include "emulator/api/calls.h"
#include "emulator/checks/sharing.h"

typedef enum { TSRT_MEMORY_HANDLE = 1, TSRT_EVENT_HANDLE } tsrt_handle_kind;

void tsrt_write_handle(char *handle, tsrt_handle_kind kind, const tsrt_share *share);
// Refuses another kind, and a handle of this process's own.
cudaError_t tsrt_read_handle(const char *handle, tsrt_handle_kind kind, tsrt_share *share);
