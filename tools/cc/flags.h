// The flags of nvcc that `tilescope cc` takes.
#pragma once

#include "tools/options.h"

// A flag's code.
typedef enum {
    TS_CC_IGNORED,
    TS_CC_RACES,
    TS_CC_RELOCATABLE_OBJECTS,
    TS_CC_VERBOSE,
    TS_CC_FOR_HOST,
    TS_CC_FOR_NVCC,
    TS_CC_VARIABLES,
    TS_CC_ONLY_LINES,
    TS_CC_DEPENDENCIES,
    TS_CC_ONLY_DEPENDENCIES,
    TS_CC_OUTPUT,
    TS_CC_COMPILER,
    TS_CC_STANDARD,
    TS_CC_OPTIMISATION,
    TS_CC_ARCHITECTURE,
    TS_CC_LANGUAGE,
    TS_CC_RELOCATABLE_IF,
    TS_CC_PREPROCESSOR,
    TS_CC_DEPENDENCY_VALUE,
    TS_CC_HOST_LIST,
    TS_CC_LINKER_LIST,
    TS_CC_LIBRARY,
    TS_CC_LIBRARY_FOLDER,
    TS_CC_VALUE_FOR_NVCC,
    TS_CC_PRODUCT, // A ts_product is added to it.
} ts_cc_effect;

enum { TS_CC_FLAG_COUNT = 77 };
extern const ts_tool_option ts_cc_flags[];
