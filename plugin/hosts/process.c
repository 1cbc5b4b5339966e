// The emulator's operations, as further methods of the host's Python object.
#include "tilescope/process.h"
#include "hosts/python.h"

static bool is_true(const char *method) {
    TS_QUESTION(question);
    ts_ask(&question, method, "()");
    return question.answer == Py_True;
}

static ts_error perform(const char *method) {
    TS_ASK(method, "()");
    return NULL;
}

static bool is_emulated(void) {
    return is_true("is_emulated");
}

static bool symbol(const char *name, uint64_t *address) {
    TS_QUESTION(question);
    if (ts_ask(&question, "symbol", "(s)", name) || question.answer == Py_None)
        return false;
    *address = PyLong_AsUnsignedLongLongMask(question.answer);
    return true;
}

static ts_error take_bytes(PyObject *bytes, void *into, size_t size) {
    if (!PyBytes_Check(bytes) || (size_t)PyBytes_Size(bytes) != size)
        return ts_errorf("The debugger could not read the program.");
    memcpy(into, PyBytes_AsString(bytes), size);
    return NULL;
}

static ts_error read_memory(uint64_t address, void *into, size_t size) {
    TS_ASK("read_memory", "(Kn)", address, size);
    return take_bytes(question.answer, into, size);
}

static ts_error write_memory(uint64_t address, const void *from, size_t size) {
    TS_ASK("write_memory", "(Ky#)", address, from, size);
    return NULL;
}

static int selected_thread(void) {
    TS_QUESTION(question);
    return ts_ask(&question, "selected_thread", "()") ? 0 : (int)PyLong_AsLong(question.answer);
}

static ts_error select_thread(int thread) {
    TS_ASK("select_thread", "(i)", thread);
    return NULL;
}

static ts_error get_registers(int thread, ts_context *context, int64_t *system_call) {
    TS_ASK("get_registers", "(i)", thread);
    PyObject *bytes;
    TS_TRY(ts_unpack(question.answer, "OL", &bytes, system_call));
    return take_bytes(bytes, context, sizeof *context);
}

static ts_error set_registers(const ts_context *context) {
    TS_ASK("set_registers", "(y#)", context, sizeof *context);
    return NULL;
}

static void skip_next_hit(uint64_t pc) {
    TS_QUESTION(question);
    ts_ask(&question, "skip_next_hit", "(K)", pc);
}

static ts_error resume(void) {
    return perform("resume");
}

static ts_error step_over(void) {
    return perform("step_over");
}

static bool was_interrupted(void) {
    return is_true("was_interrupted");
}

static const char *stop_signal(void) {
    TS_QUESTION(question);
    const char *name = NULL;
    if (!ts_ask(&question, "stop_signal", "()") && !ts_from_str(question.answer, (void *)&name))
        PyErr_Clear();
    return name;
}

static ts_error instructions(uint64_t start, uint64_t end, ts_instructions *into) {
    TS_ASK("instructions", "(KK)", start, end);
    *into = (ts_instructions){0};
    for (Py_ssize_t index = 0; index < PyList_Size(question.answer); index++) {
        ts_instruction *added = TS_PUSH(ts_scratch, *into);
        TS_TRY(ts_unpack(PyList_GetItem(question.answer, index), "KO&", &added->address,
                         ts_from_str, &added->text));
    }
    return NULL;
}

static ts_error adapt_is_emulated(bool *answer) {
    *answer = is_emulated();
    return NULL;
}

static ts_error adapt_symbol(const char *name, uint64_t *address) {
    static const ts_error_info failure = {TS_ERROR_NOT_FOUND, "It is not known."};
    return symbol(name, address) ? NULL : &failure;
}

static ts_error adapt_selected_thread(int *answer) {
    *answer = selected_thread();
    return NULL;
}

static ts_error adapt_skip_next_hit(uint64_t pc) {
    skip_next_hit(pc);
    return NULL;
}

static ts_error adapt_was_interrupted(bool *answer) {
    *answer = was_interrupted();
    return NULL;
}

static ts_error adapt_stop_signal(const char **answer) {
    *answer = stop_signal();
    return NULL;
}

const ts_process_ops ts_python_process = {
    .is_emulated = adapt_is_emulated,
    .symbol = adapt_symbol,
    .read = read_memory,
    .write = write_memory,
    .selected_thread = adapt_selected_thread,
    .select_thread = select_thread,
    .get_registers = get_registers,
    .set_registers = set_registers,
    .skip_next_hit = adapt_skip_next_hit,
    .resume = resume,
    .step_over = step_over,
    .was_interrupted = adapt_was_interrupted,
    .stop_signal = adapt_stop_signal,
    .instructions = instructions,
};
