// Finds the races between operations. Two are *rivals* if neither comes before the other.
#pragma once

#include "emulator/checks/findings.h"
#include "emulator/checks/footprints.h"

#pragma GCC visibility push(hidden)

// For the race detector. Both return whether to stop.
// A thread of the launch is about to touch the area. It must be told of each instruction's first.
bool tsrt_meet_area(const ts_resident *tile, tsrt_operation *launch, tsrt_area *area,
                    tsrt_record record, const uint8_t *address);
// `earlier` is the record of a rival, and one of the two writes.
bool tsrt_meet_rival(const ts_resident *tile, tsrt_operation *launch, const tsrt_area *area,
                     tsrt_record earlier, tsrt_record record, const uint8_t *address);

// For the current operation, if there is one. Memory that is in no area is passed over.
void tsrt_note_rows(const uint8_t *start, size_t width, size_t pitch, size_t rows, bool writes);
void tsrt_note_allocation(const void *start);
void tsrt_note_free(const void *start);
// Whether it is device memory of which no byte has been written.
bool tsrt_is_unwritten(const uint8_t *start, size_t size);
void tsrt_report_unwritten_copy(const uint8_t *start);
// For a call that is being made. It reports memory that a stream has already freed.
void tsrt_check_not_freed(const char *call, const uint8_t *address, bool writes);

enum { TSRT_STREAM_NAME_SIZE = 80 };
// It refers to `stream`.
tsrt_reported_access tsrt_side_of(const tsrt_operation *operation, tsrt_record record,
                                  char stream[TSRT_STREAM_NAME_SIZE]);

#pragma GCC visibility pop
