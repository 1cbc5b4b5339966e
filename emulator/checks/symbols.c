#include "emulator/checks/symbols.h"

#include "emulator/checks/shadow.h"
#include "emulator/device/device.h"
#include "model/cuda_headers.h"

#include <backtrace.h>
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

enum { LARGE_STACK = 8 << 20, LONGEST_NAME = 256 };

static struct {
    void (*function)(void *context);
    void *context;
} pending;

static void call_pending(void) {
    pending.function(pending.context);
}

void tsrt_call_on_large_stack(void (*function)(void *context), void *context) {
    static ucontext_t caller, callee;
    static void *stack;
    int programs_errno = errno;
    pthread_mutex_lock(&tsrt_reporting);
    if (pending.function) {
        function(context);
    } else {
        pending = (__typeof__(pending)){function, context};
        stack = stack ?: tsrt_reserve(LARGE_STACK);
        getcontext(&callee);
        callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = LARGE_STACK};
        callee.uc_link = &caller;
        makecontext(&callee, call_pending, 0);
        swapcontext(&caller, &callee);
        pending.function = NULL;
    }
    pthread_mutex_unlock(&tsrt_reporting);
    errno = programs_errno;
}

typedef struct {
    char *text;
    size_t room;
} name_buffer;

static void add_piece(const char *piece, size_t length, void *context) {
    name_buffer *name = context;
    size_t used = strlen(name->text);
    snprintf(name->text + used, name->room - used, "%.*s", (int)length, piece);
}

void tsrt_function_name(const char *symbol, char *name, size_t room) {
    *name = 0;
    if (!cplus_demangle_v3_callback(symbol, DMGL_ANSI, add_piece, &(name_buffer){name, room}))
        tsrt_name_in_source(symbol, true, name, room);
    // nvcc puts static functions in a scope that differs from build to build.
    const char *rest =
        strncmp(name, "_INTERNAL_", strlen("_INTERNAL_")) ? NULL : strstr(name, "::");
    if (rest)
        memmove(name, rest + 2, strlen(rest + 2) + 1);
}

static void push(tsrt_frames *frames, tsrt_frame frame) {
    frames->count += frames->count < TSRT_NAMED_FRAMES;
    frames->items[frames->count - 1] = frame;
}

static void add_safepoint(uint64_t safepoint, tsrt_frames *frames) {
    const ts_safepoint_record *record = tsrt_safepoint_record(safepoint);
    for (int32_t step = 1; step; record = (const void *)((const char *)record + step)) {
        const char *base = (const char *)record;
        push(frames, (tsrt_frame){base + record->function, base + record->file, record->line});
        step = record->inlined_at;
    }
}

void tsrt_device_frames(uint64_t safepoint, tsrt_frames *frames) {
    frames->count = 0;
    if (safepoint & TSRT_STACK_MARK)
        for (uint32_t stack = (uint32_t)safepoint; stack; stack = tsrt_top_of(stack).caller)
            add_safepoint(tsrt_top_of(stack).address, frames);
    else if (safepoint)
        add_safepoint(safepoint, frames);
}

static void ignore_error(void *context, const char *message, int number) {
    (void)context, (void)message, (void)number;
}

static int note_object(struct dl_phdr_info *object, size_t size, void *objects) {
    (void)size;
    *tsrt_table_at(objects, tsrt_hash_text(object->dlpi_addr, object->dlpi_name)) = 1;
    return 0;
}

// libbacktrace reads the files that are loaded when it begins, so a later one needs a new reader.
static struct backtrace_state *reader_for(const struct link_map *object) {
    static struct backtrace_state *reader;
    static tsrt_table objects;
    uint32_t *is_known = tsrt_table_at(&objects, tsrt_hash_text(object->l_addr, object->l_name));
    if (!*is_known) {
        *is_known = 1;
        dl_iterate_phdr(note_object, &objects);
        reader = backtrace_create_state(NULL, false, ignore_error, NULL);
    }
    return reader;
}

static int add_line(void *frames, uintptr_t pc, const char *path, int line, const char *symbol) {
    (void)pc;
    if (path && line > 0)
        push(frames, (tsrt_frame){symbol, path, line});
    return 0;
}

static void take_symbol(void *frame, uintptr_t pc, const char *symbol, uintptr_t start,
                        uintptr_t size) {
    (void)pc, (void)start, (void)size;
    if (symbol)
        ((tsrt_frame *)frame)->symbol = symbol;
}

static bool matches(const char *pattern, const char *text) {
    return text && !fnmatch(pattern, text, FNM_EXTMATCH);
}

// The runtime has no lines. It may be a part of the program.
static void read_address(uint64_t address, tsrt_frames *frames) {
    Dl_info found, own;
    struct link_map *object;
    frames->count = 0;
    if (!dladdr1((void *)address, &found, (void **)&object, RTLD_DL_LINKMAP) ||
        matches("*/@(libc|libpthread|libstdc++|ld-linux*).so*", found.dli_fname))
        return;
    struct backtrace_state *reader = reader_for(object);
    if (reader)
        backtrace_pcinfo(reader, address, add_line, ignore_error, frames);
    if (!frames->count && dladdr(read_address, &own) && own.dli_fbase != found.dli_fbase)
        push(frames, (tsrt_frame){NULL, found.dli_fname});
    // The symbol has the whole name, which the debug information lacks for a static function.
    if (reader && frames->count)
        backtrace_syminfo(reader, address, take_symbol, ignore_error,
                          &frames->items[frames->count - 1]);
}

static bool is_users(const tsrt_frame *frame) {
    char name[LONGEST_NAME];
    tsrt_function_name(frame->symbol ?: "", name, sizeof name);
    if (matches("@(_start|*__device_stub_*|@(__cuda|thrust::|cub::|cuda::|std::)*)", name))
        return false;
    return frame->line ? !ts_is_cuda_header(frame->path) && !matches("*/include/c++/*", frame->path)
                       : !matches("cuda[A-Z]*", name);
}

// nvcc's stub is called by a function of the kernel's own name, which nvcc has written too.
static bool is_wrapper(const char *symbol, const char *stub) {
    char name[LONGEST_NAME];
    const char *kernel = stub && symbol ? strstr(stub, "__device_stub_") : NULL;
    if (!kernel)
        return false;
    tsrt_name_in_source(symbol, true, name, sizeof name);
    name[strcspn(name, "<")] = 0;
    size_t length = strlen(name);
    for (const char *at = kernel; length && (at = strstr(at + 1, name));) {
        const char *digits = at;
        while (isdigit((unsigned char)digits[-1]))
            digits--;
        if (digits < at ? strtoul(digits, NULL, 10) == length
                        : at == kernel + strlen("__device_stub_"))
            return true;
    }
    return false;
}

static void keep_lines(tsrt_frames *frames) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < frames->count; index++)
        if (frames->items[index].line)
            frames->items[kept++] = frames->items[index];
    frames->count = kept ?: frames->count;
}

const tsrt_frames *tsrt_host_frames(uint32_t stack) {
    static tsrt_frames users, here;
    const char *callee = NULL;
    users.count = 0;
    for (; stack; stack = tsrt_top_of(stack).caller) {
        read_address(tsrt_top_of(stack).address - 1, &here);
        for (const tsrt_frame *frame = here.items; frame < here.items + here.count; frame++) {
            if (is_users(frame) && !is_wrapper(frame->symbol, callee))
                push(&users, *frame);
            callee = frame->symbol;
        }
    }
    keep_lines(&users);
    return &users;
}

typedef struct {
    uint32_t stack;
    char *text;
} place_request;

static void word_place(void *context) {
    static tsrt_table numbers;
    static char **texts;
    static uint32_t count;
    place_request *request = context;
    uint32_t *number = tsrt_table_at(&numbers, tsrt_hash(0, request->stack));
    if (!*number) {
        const tsrt_frames *frames = tsrt_host_frames(request->stack);
        const tsrt_frame *frame = frames->items;
        char text[2 * LONGEST_NAME] = "";
        if (frames->count && frame->line)
            snprintf(text, sizeof text, "%s:%u", basename(frame->path), frame->line);
        else if (frames->count)
            tsrt_function_name(frame->symbol ?: basename(frame->path ?: ""), text, sizeof text);
        texts = tsrt_require(reallocarray(texts, count + 1, sizeof *texts));
        texts[count] = *text ? strdup(text) : NULL;
        *number = ++count;
    }
    request->text = texts[*number - 1]; // NOLINT(*NullDereference): the table began empty.
}

const char *tsrt_host_place(uint32_t stack) {
    place_request request = {stack};
    tsrt_call_on_large_stack(word_place, &request);
    return request.text;
}

// NOLINTEND(performance-no-int-to-ptr)
