#pragma once

// Writes what the kernels have printed. The caller holds the API's lock.
void tsrt_flush_output(void);
