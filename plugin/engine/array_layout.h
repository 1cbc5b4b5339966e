// Decides an array's element type and shape, and that it fits its memory.
#pragma once

#include "engine/array.h"

// Needs the layers. Sets the element, the shapes, the slice and the count.
ts_error ts_lay_out_array(const ts_array_request *request, ts_array *array);
