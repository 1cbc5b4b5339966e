// The debugger's symbols, as further methods of the host's Python object. A method that takes a
// `pc` looks at the code there, or for 0 at the selected frame, which this file selects first.
#include "expr/access_path.h"
#include "hosts/python.h"
#include "model/demangle.h"
#include "model/qualifiers.h"
#include "model/value.h"
#include "symbols/cubins.h"

enum { BYTES_PER_QUESTION = 4096 };

static ts_error turn_to(ts_viewpoint viewpoint) {
    return viewpoint.pc ? NULL : ts_visit(viewpoint);
}

static ts_error unpack_string(ts_question question, const char **string) {
    return ts_from_str(question.answer, (void *)string) ? NULL : ts_take_exception();
}

static ts_error unpack_frames(ts_question question, ts_frames *into) {
    ts_frames list = {0};
    PyObject *item;
    EACH_ANSWER (item) {
        ts_frame *frame = TS_PUSH(ts_scratch, list);
        TS_TRY(ts_unpack(item, "O&O&IKI", ts_from_str, &frame->function, ts_from_str, &frame->file,
                         &frame->line, &frame->pc, &frame->depth));
    }
    *into = list;
    return NULL;
}

static ts_error locals(const ts_viewpoint *viewpoint, ts_paths *names) {
    *names = (ts_paths){0};
    TS_TRY(viewpoint ? turn_to(*viewpoint) : NULL);
    TS_ASK("locals", "()");
    return ts_unpack_strings(question, names);
}

static ts_error parameters(uint64_t pc, ts_paths *names) {
    *names = (ts_paths){0};
    TS_ASK("parameters", "(K)", pc);
    return ts_unpack_strings(question, names);
}

static ts_error frames(ts_slot slot, ts_frames *into) {
    TS_TRY(ts_visit((ts_viewpoint){slot}));
    TS_ASK("frames", "()");
    return unpack_frames(question, into);
}

static ts_error is_local(ts_viewpoint viewpoint, const char *name, bool *answer) {
    *answer = false;
    TS_TRY(turn_to(viewpoint));
    TS_ASK("is_local", "(KO&)", viewpoint.pc, TEXT(name));
    *answer = question.answer == Py_True;
    return NULL;
}

static ts_home_kind home_kind_named(const char *name) {
    for (ts_home_kind kind = 0; ts_home_kind_names[kind]; kind++)
        if (ts_equal(name, ts_home_kind_names[kind]))
            return kind;
    return TS_HOME_COMPUTED;
}

static ts_error unpack_homes(PyObject *list, ts_homes *homes) {
    *homes = (ts_homes){0};
    for (Py_ssize_t index = 0; index < PyList_Size(list); index++) {
        ts_home *home = TS_PUSH(ts_scratch, *homes);
        const char *kind;
        TS_TRY(ts_unpack(PyList_GetItem(list, index), "KKsO&K", &home->first, &home->past, &kind,
                         ts_from_str, &home->name, &home->number));
        home->kind = home_kind_named(kind);
    }
    return NULL;
}

static ts_error variable(ts_viewpoint viewpoint, const char *name, bool with_location,
                         ts_variable *into) {
    TS_TRY(turn_to(viewpoint));
    TS_ASK("variable", "(KO&i)", viewpoint.pc, TEXT(name), with_location);
    long handle;
    PyObject *homes;
    int is_constant, has_address;
    TS_TRY(ts_unpack(question.answer, "lO!ppKI", &handle, &PyList_Type, &homes, &is_constant,
                     &has_address, &into->address, &into->namesakes));
    TS_TRY(unpack_homes(homes, &into->homes));
    into->is_constant = is_constant;
    into->has_address = has_address;
    return ts_type_of_handle(handle, &into->type);
}

// An "O&" converter: the expression as an access path, or None.
static PyObject *to_access_path(void *path) {
    const ts_access_path *parts = path;
    if (!parts)
        return Py_BuildValue("");
    return Py_BuildValue("iO&O&", parts->takes_address, TEXT(parts->root), TEXT(parts->steps));
}

static ts_error ask_about(ts_question *question, const char *method, uint64_t pc,
                          const char *expression) {
    ts_access_path path;
    bool is_path = ts_parse_access_path(expression, &path);
    return ts_ask(question, method, "(KO&O&)", pc, TEXT(expression), to_access_path,
                  is_path ? &path : NULL);
}

static ts_error check(ts_viewpoint viewpoint, const char *expression) {
    TS_TRY(turn_to(viewpoint));
    TS_QUESTION(question);
    return ask_about(&question, "check", viewpoint.pc, expression);
}

static ts_error evaluate(ts_viewpoint viewpoint, const char *expression, ts_value *value) {
    static const ts_type text_type = {.kind = TS_OPAQUE, .name = "text"};
    TS_TRY(turn_to(viewpoint));
    TS_QUESTION(question);
    TS_TRY(ask_about(&question, "evaluate", viewpoint.pc, expression));
    long handle;
    PyObject *contents;
    const ts_type *type;
    TS_TRY(ts_unpack(question.answer, "lO", &handle, &contents));
    if (!PyBytes_Check(contents)) {
        *value = (ts_value){&text_type, .bytes = (const uint8_t *)(ts_string_in(contents) ?: "")};
        return NULL;
    }
    TS_TRY(ts_type_of_handle(handle, &type));
    if (type->kind == TS_OPAQUE || (uint64_t)PyBytes_Size(contents) != type->size)
        return ts_errorf("its type cannot be shown in a table");
    *value = ts_value_keep(ts_scratch, ts_value_at(type, (uint8_t *)PyBytes_AsString(contents)));
    return NULL;
}

static ts_error find_type(ts_viewpoint viewpoint, const char *name, const ts_type **type) {
    TS_TRY(turn_to(viewpoint));
    TS_ASK("find_type", "(KO&)", viewpoint.pc, TEXT(name));
    return ts_type_of_handle(PyLong_AsLong(question.answer), type);
}

static const ts_error_info UNREADABLE = {TS_ERROR_UNREADABLE, "cannot access memory"};

static ts_error read_part(ts_space space, uint64_t address, uint8_t *into, uint32_t size) {
    TS_ASK("read", "(sKI)", ts_qualifier(space), address, size);
    if (!PyBytes_Check(question.answer) || PyBytes_Size(question.answer) != size)
        return &UNREADABLE;
    memcpy(into, PyBytes_AsString(question.answer), size);
    return NULL;
}

static ts_error read_memory(ts_slot slot, ts_space space, uint64_t address, void *into,
                            uint32_t size) {
    if (address > UINT64_MAX - size) // cuda-gdb crashes on a range that wraps.
        return &UNREADABLE;
    TS_TRY(ts_visit((ts_viewpoint){slot}));
    for (uint32_t done = 0, step; done < size; done += step) {
        step = TS_MIN(size - done, BYTES_PER_QUESTION);
        TS_TRY(read_part(space, address + done, (uint8_t *)into + done, step));
    }
    return NULL;
}

static ts_error pointee(const ts_type *pointer, const ts_type **type) {
    TS_ASK("pointee", "(l)", pointer->handle);
    return ts_type_of_handle(PyLong_AsLong(question.answer), type);
}

// In optimised code, cuda-gdb shows only a part of the chain of inlined calls.
static ts_error describe(uint64_t pc, ts_frames *into) {
    bool is_optimised = false;
    if (pc)
        TS_TRY(ts_is_optimised_code(pc, &is_optimised));
    if (is_optimised)
        return ts_cubin_symbols.describe(pc, into);
    TS_ASK("describe", "(K)", pc);
    return unpack_frames(question, into);
}

static ts_error demangle(const char *symbol, const char **name) {
    TS_ASK("demangle", "(O&)", TEXT(symbol));
    TS_TRY(unpack_string(question, name));
    if (ts_equal(*name, symbol)) // GDB gives up on a symbol as long as CUTLASS's.
        *name = ts_demangle(symbol, TS_WITH_RESULT);
    return NULL;
}

static ts_error source_path(const char *file, const char **path) {
    TS_ASK("source_path", "(O&)", TEXT(file));
    return unpack_string(question, path);
}

static ts_error disassemble(ts_slot slot, uint64_t pc, uint32_t count, const char **texts) {
    TS_TRY(ts_visit((ts_viewpoint){slot}));
    TS_ASK("disassemble", "(KI)", pc, count);
    if (PyList_Size(question.answer) != count)
        return ts_errorf("The debugger could not disassemble all of this code.");
    PyObject *item;
    EACH_ANSWER (item)
        *texts++ = ts_string_in(item);
    return NULL;
}

static ts_error code_file(uint64_t pc, const char **path) {
    TS_ASK("code_file", "(K)", pc);
    return unpack_string(question, path);
}

static ts_error cursor(const char **location) {
    TS_ASK("cursor", "()");
    return unpack_string(question, location);
}

static ts_error resolve(const char *location, ts_addresses *addresses) {
    TS_ASK("resolve", "(O&)", TEXT(location));
    *addresses = (ts_addresses){0};
    PyObject *item;
    EACH_ANSWER (item)
        *TS_PUSH(ts_scratch, *addresses) = PyLong_AsUnsignedLongLongMask(item);
    return NULL;
}

static ts_error decode(const char *location, ts_frames *places) {
    *places = (ts_frames){0};
    TS_ASK("decode", "(O&)", TEXT(location));
    return unpack_frames(question, places);
}

static ts_error program_files(ts_paths *paths) {
    *paths = (ts_paths){0};
    TS_ASK("program_files", "()");
    return ts_unpack_strings(question, paths);
}

const ts_symbols_ops ts_python_symbols = {
    .locals = locals,
    .parameters = parameters,
    .selected_function = ts_users_function,
    .frames = frames,
    .is_local = is_local,
    .variable = variable,
    .check = check,
    .evaluate = evaluate,
    .find_type = find_type,
    .read = read_memory,
    .pointee = pointee,
    .describe = describe,
    .demangle = demangle,
    .source_path = source_path,
    .disassemble = disassemble,
    .code_file = code_file,
    .cursor = cursor,
    .resolve = resolve,
    .decode = decode,
    .program_files = program_files,
};
