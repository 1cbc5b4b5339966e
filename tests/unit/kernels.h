// Programs for the model.
#pragma once

#include "model.h"

enum { RING_AFTER_BARRIER = 3, RING_LOOP = 4, RING_STORE = 7, RING_EXIT = 9 };
static const model_instruction RING[] = {
    {WORK}, {WORK}, {BARRIER}, {WORK}, {WORK}, {BARRIER}, {REPEAT, RING_LOOP, 7},
    {WORK}, {WORK}, {EXIT},    {EXIT}, {END}};

// Every tile waits for tile 1.
enum { HANDOFF_DONE = 5 };
static const model_instruction HANDOFF[] = {{IF_TILE, 4, 1}, {POLL}, {UNTIL_FLAG, 1}, {WORK},
                                            {RAISE_FLAG},    {WORK}, {EXIT},          {END}};

// Only tile 1 faults.
static const model_instruction STRAY[] = {{IF_TILE, 3, 1}, {WORK}, {EXIT}, {FAULT},
                                          {WORK},          {EXIT}, {END}};
