// The functions of tilescope._core that concern symbols. _core.pyi describes them.
#include "expr/scope.h"
#include "hosts/python.h"
#include "symbols/linespec.h"

static const char *const OPERATIONS[] = {
    [TS_CONSTANT] = "constant",
    [TS_VARIABLE] = "variable",
    [TS_BUILTIN] = "builtin",
    [TS_LOAD] = "load",
    [TS_EXTRACT] = "extract",
    [TS_CONVERT] = "convert",
    [TS_CHOOSE] = "choose",
    [TS_CALL] = "call",
    [TS_TO_OFFSET] = "to_offset",
    [TS_PATH] = "path",
    [TS_PATH_MEMBER] = "path_member",
    [TS_PATH_ELEMENT] = "path_element",
    [TS_PATH_VALUE] = "path_value",
    [TS_PATH_ADDRESS] = "path_address",
    [TS_ELEMENT] = "element",
    [TS_REBASE] = "rebase",
    [TS_ADD] = "add",
    [TS_SUBTRACT] = "subtract",
    [TS_MULTIPLY] = "multiply",
    [TS_DIVIDE] = "divide",
    [TS_REMAINDER] = "remainder",
    [TS_BIT_AND] = "bit_and",
    [TS_BIT_OR] = "bit_or",
    [TS_BIT_XOR] = "bit_xor",
    [TS_SHIFT_LEFT] = "shift_left",
    [TS_SHIFT_RIGHT] = "shift_right",
    [TS_EQUAL] = "equal",
    [TS_UNEQUAL] = "unequal",
    [TS_LESS] = "less",
    [TS_LESS_OR_EQUAL] = "less_or_equal",
    [TS_GREATER] = "greater",
    [TS_GREATER_OR_EQUAL] = "greater_or_equal",
    [TS_AND] = "and",
    [TS_OR] = "or",
};

// Takes the item. It gives NULL, as Python's own builders do, if either is NULL.
static PyObject *appended(PyObject *list, PyObject *item) {
    bool has_failed = !list || !item || PyList_Append(list, item);
    Py_DecRef(item);
    if (has_failed)
        Py_DecRef(list);
    return has_failed ? NULL : list;
}

static PyObject *detail_of(const ts_node *node) {
    if (node->operation == TS_CONSTANT)
        return PyLong_FromUnsignedLongLong(node->constant);
    if (node->operation != TS_VARIABLE && node->operation != TS_PATH)
        return Py_BuildValue("");
    PyObject *homes = PyList_New(0);
    TS_EACH (home, node->leaf->variable.homes)
        homes = appended(homes, Py_BuildValue("KKsO&L", home->first, home->past,
                                              ts_home_kind_names[home->kind], TEXT(home->name),
                                              home->number));
    return Py_BuildValue("O&N", TEXT(node->leaf->name), homes);
}

static PyObject *tree_of(const ts_node *node) {
    PyObject *operands = PyList_New(0);
    for (size_t index = 0; operands && index < TS_MAX_OPERANDS && node->operands[index]; index++)
        operands = appended(operands, tree_of(node->operands[index]));
    if (!operands)
        return NULL;
    return Py_BuildValue("sO&NNN", OPERATIONS[node->operation], TEXT(node->type->name ?: ""),
                         PyBool_FromLong(node->is_place), detail_of(node), operands);
}

ts_error ts_python_compile_at(PyObject *arguments, PyObject **result) {
    const char *expression;
    uint64_t pc;
    const ts_node *root;
    TS_TRY(ts_unpack(arguments, "sK", &expression, &pc));
    if (!ts_symbols)
        return ts_errorf("Tilescope is not loaded in a debugger. `tilescope init` says how.");
    TS_TRY(ts_compile_at_address(expression, pc, &root));
    *result = tree_of(root);
    return *result ? NULL : ts_take_exception();
}

ts_error ts_python_parse_linespec(PyObject *arguments, PyObject **result) {
    static const char *const kinds[] = {[TS_AT_LINE] = "line",
                                        [TS_AT_LINE_OFFSET] = "offset",
                                        [TS_AT_FUNCTION] = "function",
                                        [TS_AT_ADDRESS] = "address"};
    const char *location;
    ts_linespec place;
    TS_TRY(ts_unpack(arguments, "O&", ts_from_str, &location));
    TS_TRY(ts_parse_linespec(location ?: "", &place));
    *result = Py_BuildValue("sO&LO&", kinds[place.kind], TEXT(place.file ?: ""), place.line,
                            TEXT(place.text ?: ""));
    return *result ? NULL : ts_take_exception();
}
