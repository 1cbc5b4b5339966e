// Frameworks launch without the interpreter's lock, and taking it could deadlock. So this reads the
// interpreter's structures itself, and calls only functions that neither allocate nor lock. That is
// safe because no other thread changes the frames of one that stands in a call.
#include "agent/python_stacks.h"

#include "agent/debugger.h"
#include "agent/frames.h"
#include "agent/hooks.h"
#include "agent/table.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

enum { NONE = -1, TYPE_OF_OBJECT = 8, SIZE_IN_TYPE = 32, TAG_BITS = 3 };

// Offsets in a thread's state, in what that points to, in a frame, and in a code object.
typedef struct {
    int minor_version;
    int frame, inner_frame;
    int caller, code, instruction;
    int index_bytes; // What `instruction` counts, or 0 if it is a pointer.
    int file;        // The function's name follows it.
} layout;

static const layout LAYOUTS[] = {
    {8, 24, NONE, 24, 32, 104, 1, 104}, {9, 24, NONE, 24, 32, 104, 1, 104},
    {10, 24, NONE, 24, 32, 96, 2, 104}, {11, 56, 8, 48, 32, 56, 0, 112},
    {12, 56, 0, 8, 0, 56, 0, 112},      {13, 72, NONE, 8, 0, 56, 0, 112},
    {14, 72, NONE, 8, 0, 56, 0, 112},   {15, 72, NONE, 8, 0, 56, 0, 112},
};

static struct {
    const layout *offsets; // NULL when there is no Python that can be read.
    const char *code_type;
    int (*is_initialised)(void);
    const char *(*thread_state)(void);
    int (*line_at)(const char *code, int offset);
    long (*length_of)(const char *text);
    uint32_t (*character_at)(const char *text, long index);
} python;

typedef struct {
    const char *code, *file, *function;
    long offset;
} position;

static const char *pointer_at(const char *object, int offset) {
    return *(const char *const *)(object + offset);
}

// A build with free threading, or with traced references, has other objects.
static const layout *find_layout(const char *version) {
    const char *type_type = agent_look_up(RTLD_DEFAULT, "PyType_Type");
    int minor = 0;
    if (sscanf(version, "3.%d", &minor) != 1 || // NOLINT(cert-err34-c)
        pointer_at(python.code_type, TYPE_OF_OBJECT) != type_type)
        return NULL;
    for (size_t index = 0; index < sizeof LAYOUTS / sizeof *LAYOUTS; index++)
        if (LAYOUTS[index].minor_version == minor)
            return &LAYOUTS[index];
    return NULL;
}

// Two threads may both fill it in. A lock here could deadlock with the dynamic loader's own.
static void find_python(void) {
    const char *(*version)(void) = agent_look_up(RTLD_DEFAULT, "Py_GetVersion");
    python.code_type = agent_look_up(RTLD_DEFAULT, "PyCode_Type");
    python.is_initialised = agent_look_up(RTLD_DEFAULT, "Py_IsInitialized");
    python.thread_state = agent_look_up(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.line_at = agent_look_up(RTLD_DEFAULT, "PyCode_Addr2Line");
    python.length_of = agent_look_up(RTLD_DEFAULT, "PyUnicode_GetLength");
    python.character_at = agent_look_up(RTLD_DEFAULT, "PyUnicode_ReadChar");
    (void)dlerror();
    if (version && python.code_type && !(python.offsets = find_layout(version())))
        agent_tell_user("The frames of this Python cannot be read, so launches have no Python "
                        "line. Those of CPython 3.8 to 3.15 can, unless it is free-threaded.");
}

static long offset_in(const char *frame, const char *code) {
    const layout *at = python.offsets;
    if (at->index_bytes)
        return (long)*(const int *)(frame + at->instruction) * at->index_bytes;
    return pointer_at(frame, at->instruction) - code -
           *(const long *)(python.code_type + SIZE_IN_TYPE);
}

static size_t list_positions(position *positions) {
    const layout *at = python.offsets;
    const char *state = python.is_initialised() ? python.thread_state() : NULL;
    const char *frame = state ? pointer_at(state, at->frame) : NULL;
    if (frame && at->inner_frame != NONE)
        frame = pointer_at(frame, at->inner_frame);
    size_t count = 0;
    for (; frame && count < AGENT_MOST_FRAMES; frame = pointer_at(frame, at->caller)) {
        const char *code = pointer_at(frame, at->code);
        code -= (uintptr_t)code & TAG_BITS;
        // The interpreter's own frames hold something else.
        if (code && pointer_at(code, TYPE_OF_OBJECT) == python.code_type)
            positions[count++] =
                (position){code, pointer_at(code, at->file),
                           pointer_at(code, at->file + sizeof code), offset_in(frame, code)};
    }
    return count;
}

// As UTF-8. Python keeps a path's other bytes as the lone surrogates from U+DC80.
static uint32_t store_text(const char *text) {
    char bytes[PATH_MAX], *end = bytes;
    long length = python.length_of(text);
    for (long index = 0; index < length && end + 4 < bytes + sizeof bytes; index++) {
        uint32_t code = python.character_at(text, index);
        bool is_byte = code < 0x80 || (code >= 0xdc80 && code <= 0xdcff);
        int rest = is_byte ? 0 : 1 + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)(is_byte ? code : 0xff80U >> rest | code >> 6 * rest);
        while (rest--)
            *end++ = (char)(0x80 | (code >> 6 * rest & 0x3f));
    }
    *end = 0;
    return agent_store_name(bytes);
}

static uint32_t store(const position *positions, size_t count) {
    ts_agent_frame frames[AGENT_MOST_FRAMES];
    for (size_t index = 0; index < count; index++) {
        const position *each = &positions[index];
        int line = python.line_at(each->code, (int)each->offset);
        frames[index] = (ts_agent_frame){store_text(each->file), store_text(each->function),
                                         line > 0 ? line : 0};
    }
    return agent_store_frames(frames, count);
}

static uint64_t hash_of(const position *positions, size_t count) {
    uint64_t hash = TS_AGENT_EMPTY_HASH;
    for (const position *each = positions; each < positions + count; each++) {
        uint64_t words[] = {(uintptr_t)each->code, (uintptr_t)each->file, (uintptr_t)each->function,
                            each->offset};
        // By words, because ts_agent_hash would take a microsecond for a deep stack.
        for (size_t index = 0; index < sizeof words / sizeof *words; index++)
            hash = (hash ^ hash >> 29 ^ words[index]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash | 1;
}

uint32_t agent_python_stack(void) {
    static bool has_looked;
    static agent_table stored; // By the hashes of their positions.
    if (!TS_AGENT_READ(has_looked)) {
        find_python();
        TS_AGENT_PUBLISH(has_looked, true);
    }
    position positions[AGENT_MOST_FRAMES];
    size_t count = python.offsets ? list_positions(positions) : 0;
    if (!count)
        return 0;
    uint64_t key = hash_of(positions, count);
    AGENT_HOLD(&agent_frames);
    const ts_agent_frame *first = agent_find(&stored, key);
    if (first)
        return first - shared->frames;
    uint32_t frames = store(positions, count);
    if (frames)
        agent_put(&stored, key, &shared->frames[frames]);
    return frames;
}
