// printf and assert in a kernel.
#include "emulator/api/calls.h"
#include "emulator/api/output.h"
#include "emulator/checks/absent_lanes.h"
#include "emulator/instructions/services/services.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_CONVERSION = 64 };

typedef struct {
    ts_ptx_thread *thread;
    FILE *output;
    uint64_t next; // The arguments lie in a row, each aligned to its size.
    int count;
    bool has_faulted;
} printer;

// Those that nvcc did not give are read as a GPU reads them: from whatever follows.
static uint64_t take(printer *own, size_t size) {
    uint64_t value = 0;
    own->next += -own->next % size;
    const void *place = (const void *)own->next; // NOLINT(*-int-to-ptr)
    if (place && own->next - own->thread->stack_low > own->thread->stack_size - size)
        place = tsrt_access_memory(own->thread, own->next, size, size);
    if (place && own->thread->is_followed)
        tsrt_follow_printing(own->thread, own->next, size);
    if (place)
        memcpy(&value, place, size);
    own->has_faulted |= own->next && !place;
    own->next += own->next ? size : 0;
    own->count++;
    return value;
}

static void print_string(printer *own, const char *conversion, uint64_t address, size_t most) {
    char *text = NULL;
    size_t length = 0;
    for (bool has_ended = !address; !has_ended; length++) {
        const char *letter =
            length == most ? "" : tsrt_access_memory(own->thread, address + length, 1, 1);
        own->has_faulted |= !letter;
        if (!(length & (length - 1)))
            text = tsrt_resize(text, 2, length + 1);
        text[length] = *(letter ?: "");
        has_ended = !text[length];
    }
    fprintf(own->output, conversion, text ?: "(null)");
    free(text);
}

// `at` is just past a %. It returns the place after the conversion.
static const char *convert(printer *own, const char *at) {
    size_t prefix = strspn(at, "-+ #0123456789.*"), sizes = strspn(at + prefix, "hlzjtL");
    char kind = at[prefix + sizes], conversion[12 * LONGEST_CONVERSION] = "%",
         *end = conversion + 1;
    if (!kind || !strchr("diouxXcpeEfFgGaAs", kind) || prefix + sizes > LONGEST_CONVERSION) {
        fputc('%', own->output);
        return at + (*at == '%');
    }
    for (size_t index = 0; index < prefix; index++) {
        int number = at[index] == '*' ? (int)take(own, sizeof number) : 0;
        if (at[index] != '*')
            *end++ = at[index];
        else if (number < 0 && end[-1] == '.')
            *--end = '\0';
        else
            end += sprintf(end, "%d", number);
    }
    bool is_long = sizes && at[prefix] != 'h', is_integer = strchr("diouxX", kind);
    sprintf(end, "%.*s%c", !is_integer ? 0 : is_long ? 1 : (int)sizes, is_long ? "l" : "hh", kind);
    uint64_t value = take(own, kind == 'c' || (is_integer && !is_long) ? 4 : 8);
    double real;
    memcpy(&real, &value, sizeof real);
    const char *precision = strchr(conversion, '.');
    if (kind == 's')
        print_string(own, conversion, value,
                     precision ? strtoul(precision + 1, NULL, 10) : SIZE_MAX);
    else if (is_integer || kind == 'c' || kind == 'p')
        fprintf(own->output, conversion, value);
    else
        fprintf(own->output, conversion, real);
    return at + prefix + sizes + 1;
}

// As on a GPU, its result is the number of arguments.
void tsrt_print(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    const char *format = TSRT_GET(const char *, 1);
    char *text = NULL;
    size_t size;
    printer own = {thread, format ? open_memstream(&text, &size) : NULL, TSRT_GET(uint64_t, 2)};
    own.count = own.output ? 0 : -1;
    while (own.output && *format && !own.has_faulted) {
        size_t plain = strcspn(format, "%");
        fwrite(format, 1, plain, own.output);
        format = format[plain] ? convert(&own, format + plain + 1) : format + plain;
    }
    if (own.output && !fclose(own.output))
        tsrt_hold_output(text, size);
    free(text);
    tsrt_note_progress(thread);
    memcpy(tsrt_cell(instruction, frame, 0), &own.count, sizeof own.count);
}

void tsrt_fail_assertion(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    const char *test = TSRT_GET(const char *, 0), *file = TSRT_GET(const char *, 1);
    const char *function = TSRT_GET(const char *, 3);
    uint32_t line = TSRT_GET(uint32_t, 2);
    ts_dim3 tile = thread->tile->index, index = thread->index;
    tsrt_await_earlier_tiles();
    tsrt_flush_output();
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
            file, line, function, tile.x, tile.y, tile.z, index.x, index.y, index.z, test);
    // The debugger reads it when the thread has stopped.
    static ts_emulated_assertion failed;
    failed = (ts_emulated_assertion){test,         function, file, strlen(test), strlen(function),
                                     strlen(file), line};
    tsrt_fault(cudaErrorAssert, TS_FAILED_ASSERTION, NULL, (uintptr_t)&failed);
}
