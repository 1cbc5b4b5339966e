// C++ symbols as GDB spells them.
#pragma once

// Only a template's symbol holds the type of its result.
typedef enum { TS_WITH_RESULT, TS_WITHOUT_RESULT } ts_spelling;

// Gives the symbol itself if that is not a C++ one, or is too long.
const char *ts_demangle(const char *symbol, ts_spelling spelling);
