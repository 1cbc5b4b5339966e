// The debugger's symbols, as further methods of the host's Python object.
#include "hosts/python.h"
#include "model/value.h"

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

static ts_error locals(ts_paths *names) {
    *names = (ts_paths){0};
    TS_ASK("locals", "()");
    return ts_unpack_strings(question, names);
}

static const char *selected_function(void) {
    TS_QUESTION(question);
    ts_ask(&question, "selected_function", "()");
    return ts_string_in(question.answer);
}

static ts_error frames(ts_slot slot, ts_frames *into) {
    TS_ASK("frames", "(" SLOT ")", SLOT_OF(slot));
    return unpack_frames(question, into);
}

static bool is_local(ts_viewpoint viewpoint, const char *name) {
    TS_QUESTION(question);
    ts_ask(&question, "is_local", "(" VIEWPOINT "O&)", VIEWPOINT_OF(viewpoint), TEXT(name));
    return question.answer == Py_True;
}

static ts_error variable(ts_viewpoint viewpoint, const char *name, bool with_location,
                         ts_variable *into) {
    TS_ASK("variable", "(" VIEWPOINT "O&i)", VIEWPOINT_OF(viewpoint), TEXT(name), with_location);
    long handle;
    int is_constant, has_address;
    TS_TRY(ts_unpack(question.answer, "lO&ppK", &handle, ts_from_str, &into->location, &is_constant,
                     &has_address, &into->address));
    into->is_constant = is_constant;
    into->has_address = has_address;
    return ts_type_of_handle(handle, &into->type);
}

static ts_error check(ts_viewpoint viewpoint, const char *expression) {
    TS_ASK("check", "(" VIEWPOINT "O&)", VIEWPOINT_OF(viewpoint), TEXT(expression));
    return NULL;
}

static ts_error evaluate(ts_viewpoint viewpoint, const char *expression, ts_value *value) {
    static const ts_type text_type = {.kind = TS_OPAQUE, .name = "text"};
    TS_ASK("evaluate", "(" VIEWPOINT "O&)", VIEWPOINT_OF(viewpoint), TEXT(expression));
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

static ts_error pointee(const ts_type *pointer, const ts_type **type) {
    TS_ASK("pointee", "(l)", pointer->handle);
    return ts_type_of_handle(PyLong_AsLong(question.answer), type);
}

static ts_error describe(uint64_t pc, ts_frames *into) {
    TS_ASK("describe", "(K)", pc);
    return unpack_frames(question, into);
}

static const char *demangle(const char *symbol) {
    TS_QUESTION(question);
    ts_ask(&question, "demangle", "(O&)", TEXT(symbol));
    return ts_string_in(question.answer) ?: symbol;
}

static const char *source_path(const char *file) {
    TS_QUESTION(question);
    ts_ask(&question, "source_path", "(O&)", TEXT(file));
    return ts_string_in(question.answer) ?: file;
}

static ts_error disassemble(ts_slot slot, uint64_t pc, uint32_t count, const char **texts) {
    TS_ASK("disassemble", "(" SLOT "KI)", SLOT_OF(slot), pc, count);
    if (PyList_Size(question.answer) != count)
        return ts_errorf("The debugger could not disassemble all of this code.");
    PyObject *item;
    EACH_ANSWER (item)
        *texts++ = ts_string_in(item);
    return NULL;
}

static const char *code_file(uint64_t pc) {
    TS_QUESTION(question);
    ts_ask(&question, "code_file", "(K)", pc);
    return ts_string_in(question.answer);
}

static ts_error cursor(const char **location) {
    TS_ASK("cursor", "()");
    *location = ts_string_in(question.answer);
    return NULL;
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

static ts_error adapt_selected_function(const char **answer) {
    *answer = selected_function();
    return NULL;
}

static ts_error adapt_is_local(ts_viewpoint viewpoint, const char *name, bool *answer) {
    *answer = is_local(viewpoint, name);
    return NULL;
}

static ts_error adapt_demangle(const char *symbol, const char **answer) {
    *answer = demangle(symbol);
    return NULL;
}

static ts_error adapt_source_path(const char *file, const char **answer) {
    *answer = source_path(file);
    return NULL;
}

static ts_error adapt_code_file(uint64_t pc, const char **answer) {
    *answer = code_file(pc);
    return NULL;
}

const ts_symbols_ops ts_python_symbols = {
    .locals = locals,
    .selected_function = adapt_selected_function,
    .frames = frames,
    .is_local = adapt_is_local,
    .variable = variable,
    .check = check,
    .evaluate = evaluate,
    .pointee = pointee,
    .describe = describe,
    .demangle = adapt_demangle,
    .source_path = adapt_source_path,
    .disassemble = disassemble,
    .code_file = adapt_code_file,
    .cursor = cursor,
    .resolve = resolve,
    .decode = decode,
    .program_files = program_files,
};
