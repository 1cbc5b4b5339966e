// The words for an address that a CUDA thread or a call may not use.
#pragma once

#include "emulator/checks/access.h"

enum { TSRT_AREA_TEXT = 192 };

// "the 400-byte device allocation at 0x1000", and " (allocated at main.cu:12)" or "".
void tsrt_name_area(const tsrt_area *area, char name[TSRT_AREA_TEXT], char history[TSRT_AREA_TEXT]);
// "at offset 400 of the 400-byte device allocation at 0x1000, past its end", with its history.
void tsrt_explain_in_area(const tsrt_area *area, const uint8_t *address, size_t size, char *text,
                          size_t room);
// The same for wherever the access that the thread is making lies.
void tsrt_explain_access(const ts_fiber *thread, const uint8_t *address, size_t size, char *text,
                         size_t room);
