// Device memory lies in chunks of pages, which are closed while the host runs its own code. The
// runtime opens those that it uses, and closes them as a call returns.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct tsrt_chunk tsrt_chunk;

// Zeroed bytes, in an open chunk. NULL when there is no room.
uint8_t *tsrt_take_block(size_t size, tsrt_chunk **chunk);
// Makes an open chunk of pages that the caller has mapped, and will unmap. NULL if there is no
// room.
tsrt_chunk *tsrt_adopt_pages(uint8_t *start, size_t size);
// Each of those two is ended by this.
void tsrt_return_block(tsrt_chunk *chunk, uint8_t *block, size_t size);

// Returns whether it was closed.
bool tsrt_open_chunk(tsrt_chunk *chunk);
// `after_wait`: the host has asked to wait, and so is likely to look at results next.
// `keeps_list`: a launch is unfinished, which will need tsrt_reopen_chunks.
void tsrt_close_chunks(bool after_wait, bool keeps_list);
void tsrt_reopen_chunks(void);

#pragma GCC visibility pop
