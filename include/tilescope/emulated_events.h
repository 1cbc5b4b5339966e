// How the emulator tells `tilescope run` what has happened. Each process appends letters to the
// file that this variable names.
#pragma once

#define TS_EVENTS_VARIABLE "TILESCOPE_EVENTS"
// The microseconds that a launch may take.
#define TS_TIME_LIMIT_VARIABLE "TILESCOPE_TIME_LIMIT"
// It is set if the first NaN is to end the program.
#define TS_NANS_VARIABLE "TILESCOPE_STOP_AT_NAN"

typedef enum {
    TS_EVENT_MODULE = 'm',
    TS_EVENT_BLAS = 'b',
    TS_EVENT_FAULT = 'f',
    TS_EVENT_NAN = 'n',
    TS_EVENT_DEADLOCK = 'd',
    TS_EVENT_OVERDUE = 'o'
} ts_emulated_event;

void tsrt_tell_supervisor(ts_emulated_event event);
