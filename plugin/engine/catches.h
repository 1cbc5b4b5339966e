// Which of the threads that stand at the gates of catches match them, and what they are doing.
#pragma once

#include "engine/matching.h"
#include "gates/floats.h"

typedef struct ts_catch_event {
    int number;
    ts_gate_kind kind;
    ts_launch_facts launch; // Its kernel is NULL for a copy.
    ts_thread thread;       // Its tile is NULL when the host has noticed a change.
    ts_frame place;
    const char *call; // The driver's, for such a change.
    const char *remark;

    // Of a write or a read.
    const char *element, *instruction;
    ts_space space;
    uint64_t address;
    ts_value before, after;

    ts_float_event arithmetic;
} ts_catch_event;

// Gives each tile's match to the handler. `were_any` says whether any thread stood at such a gate.
ts_error ts_match_catches(ts_match_handler *handler, void *context, bool *were_any);
