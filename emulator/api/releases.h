// Which release of CUDA the program was built with. A few functions kept their names in CUDA 13,
// and changed their parameters.
#pragma once

enum { TSRT_OLDEST_RELEASE = 12, TSRT_NEWEST_RELEASE = 13 };

// A runtime of that release is in the process.
void tsrt_note_runtime(int release);
// Code from that release's compiler is. It counts only where the emulator is the only runtime.
void tsrt_note_compiler(int release);
// As cudaRuntimeGetVersion gives it.
int tsrt_runtime_version(void);
