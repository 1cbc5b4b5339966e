// nvcc names an instance `k<float,8>`, but not the template's parameters. The source has those.
#pragma once

#include "base/map.h"
#include "base/text.h"

typedef struct {
    const char *name;     // "N"
    const char *declared; // What precedes the name: "int", "class" or "unsigned int".
    const char *argument; // "8"
} debug_template_parameter;

typedef TS_LIST(debug_template_parameter) debug_template_parameters;

// Of the function or class that is declared at that line. It is empty if the source is missing, or
// is not plainly that of this instance. `sources` keeps the files that have been read.
debug_template_parameters debug_template_parameters_of(ts_map *sources, const char *instance,
                                                       const char *path, uint64_t line);
