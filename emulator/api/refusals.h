// Says why a call has failed, and makes the program fail if it never looks at the error.
#pragma once

#include "emulator/api/abi/functions.h"

#include <stdbool.h>

// The launch in hand was written with <<<...>>>, so the program does not see its result.
extern __thread bool tsrt_is_in_chevrons;

// Each keeps the reason for the end of the call, and returns the error.
cudaError_t tsrt_refuse(cudaError_t error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// These bytes are not all in the device's memory that `pointer` points into.
cudaError_t tsrt_refuse_range(const char *side, const void *pointer, const void *start,
                              size_t size);
cudaError_t tsrt_refuse_free(const void *pointer);

// `frame` is that of the function which is about to return the error to the program.
void tsrt_report_failure(const char *call, cudaError_t error, const void *frame);
void tsrt_note_look_at_error(void);

// results.c
// Whether the code that this frame returns to surely drops the result.
bool tsrt_drops_result(const void *frame);
