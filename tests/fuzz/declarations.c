// C++ that only the types of values come from: a kernel's source, and the name of a tensor's type.
#include "fuzz.h"

#include "expr/declarations.h"
#include "expr/tree.h"
#include "model/tensor.h"

#include <string.h>

// The first line has the name to look for.
void fuzz_declarations(fuzz_input input) {
    const char *source = strchrnul(input.text, '\n'),
               *name = ts_substring(ts_scratch, input.text, source - input.text);
    ts_definition definition = ts_find_definition(source, UINT16_MAX, name);
    REQUIRE(!definition.body == !definition.parameters.count);
    TS_EACH (parameter, definition.parameters) {
        const char *type, *declared = ts_declared_name(*parameter, &type);
        if (!declared)
            continue;
        REQUIRE(strstr(*parameter, declared));
        ts_spelled_type(type);
    }
    ts_signature_parameters(name);
    ts_signature_arguments(name);
    ts_declaration declaration = ts_device_declaration(source, name);
    REQUIRE(!declaration.type || strstr(source, name));
    REQUIRE(!ts_constant_in(source, name) || strstr(source, name));
    ts_defines_type(source, name);
}

// The name of a Tensor, whose object holds some of the input's first bytes and then a pointer.
void fuzz_tensors(fuzz_input input) {
    enum { MOST_NUMBERS = 4 };
    static const ts_type pointer = {TS_POINTER, 8};
    uint8_t bytes[4 * MOST_NUMBERS + 8] = {0};
    ts_template_name tree;
    if (!ts_parse_template_name(input.text, &tree) || tree.arguments.count != 2)
        return;
    memcpy(bytes, input.bytes, TS_MIN(input.size, sizeof bytes));
    ts_field fields[MOST_NUMBERS + 1];
    for (size_t count = 0; count <= MOST_NUMBERS; count++) {
        fields[count] = (ts_field){"data", &pointer, 32 * count};
        ts_type type = {TS_STRUCT, sizeof bytes, .fields = fields, .field_count = count + 1};
        ts_tensor tensor;
        if (!ts_decode_tensor(tree.arguments.items, tree.arguments.items + 1, &type, bytes,
                              &tensor)) {
            uint64_t last[TS_MAX_RANK];
            for (uint32_t axis = 0; axis < tensor.shape.rank; axis++) {
                REQUIRE(tensor.shape.extent[axis]);
                last[axis] = tensor.shape.extent[axis] - 1;
            }
            ts_tensor_bit(&tensor, last, 16);
        }
        fields[count].type = &ts_int;
    }
}
