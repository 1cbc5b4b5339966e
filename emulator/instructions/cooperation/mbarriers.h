// What copies do to mbarriers, which are named by their shared addresses.
#pragma once

#include "emulator/instructions/cooperation/families.h"

void tsrt_arrive_at_mbarrier(ts_ptx_thread *thread, uint32_t address, uint32_t arrivals);
void tsrt_deliver_bytes(ts_ptx_thread *thread, uint32_t address, uint32_t bytes);
