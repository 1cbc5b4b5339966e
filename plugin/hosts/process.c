// The emulator's operations, as further methods of the host's Python object.
#include "tilescope/process.h"
#include "hosts/python.h"
#include "session/interrupts.h"

static ts_error is_emulated(bool *answer) {
    return ts_ask_whether("is_emulated", answer);
}

static ts_error set_variable(const char *name, const char *value) {
    TS_ASK("set_variable", "(ss)", name, value);
    return NULL;
}

static ts_error symbol(const char *name, uint64_t *address) {
    TS_ASK("symbol", "(s)", name);
    if (question.answer == Py_None)
        return ts_fail(TS_ERROR_NOT_FOUND, "The program has no symbol %s.", name);
    *address = PyLong_AsUnsignedLongLongMask(question.answer);
    return NULL;
}

static ts_error take_bytes(PyObject *bytes, void *into, size_t size) {
    if (!PyBytes_Check(bytes) || (size_t)PyBytes_Size(bytes) != size)
        return ts_fail(TS_ERROR_UNREADABLE, "The debugger could not read the program.");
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

static ts_error selected_thread(int *thread) {
    *thread = 0;
    TS_ASK("selected_thread", "()");
    *thread = (int)PyLong_AsLong(question.answer);
    return NULL;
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

static ts_error skip_next_hit(uint64_t pc) {
    TS_ASK("skip_next_hit", "(K)", pc);
    return NULL;
}

static ts_error hold_at(uint64_t pc) {
    TS_ASK("hold_at", "(K)", pc);
    return NULL;
}

// Here Ctrl-C asks for a pause, and the caller goes on to say where the program stands.
static ts_error resume(void) {
    ts_error earlier = ts_earlier_interrupt();
    ts_error error = ts_perform_method("resume");
    if (!earlier)
        ts_accept_interrupt();
    return error;
}

static ts_error step_over(void) {
    return ts_perform_method("step_over");
}

static ts_error was_interrupted(bool *answer) {
    return ts_ask_whether("was_interrupted", answer);
}

static ts_error stop_signal(const char **name) {
    *name = NULL;
    TS_ASK("stop_signal", "()");
    *name = ts_string_in(question.answer);
    return NULL;
}

static ts_error fault_address(uint64_t *address) {
    TS_ASK("fault_address", "()");
    *address = PyLong_AsUnsignedLongLongMask(question.answer);
    return NULL;
}

static ts_error pass_faults(bool is_on) {
    TS_ASK("pass_faults", "(i)", is_on);
    return NULL;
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

const ts_process_ops ts_python_process = {
    .is_emulated = is_emulated,
    .set_variable = set_variable,
    .symbol = symbol,
    .read = read_memory,
    .write = write_memory,
    .selected_thread = selected_thread,
    .select_thread = select_thread,
    .get_registers = get_registers,
    .set_registers = set_registers,
    .skip_next_hit = skip_next_hit,
    .hold_at = hold_at,
    .resume = resume,
    .step_over = step_over,
    .was_interrupted = was_interrupted,
    .stop_signal = stop_signal,
    .fault_address = fault_address,
    .pass_faults = pass_faults,
    .instructions = instructions,
};
