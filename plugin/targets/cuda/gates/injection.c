// At a program's first instruction, its stack holds the count of arguments, the arguments, the
// environment and the auxiliary vector. This moves them down, and adds two variables to the
// environment. The loader heeds the last LD_PRELOAD, so the user's own stays as it is, and the
// agent takes both out again before any other code runs.
#include "targets/cuda/gates/injection.h"

#include "base/system.h"
#include "targets/cuda/gates/agent_calls.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/environment.h"
#include "tilescope/process.h"
#include "tilescope/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_WORDS = 1 << 24 };

typedef struct {
    uint64_t address;
    TS_LIST(uint64_t) words;
    size_t environment, environment_end, end; // Indices of words.
} first_stack;

typedef struct {
    const char *loader, *first_library;
} program_needs;

// The debugger reads the agent's symbols by the same path, so the folder stays open.
typedef struct {
    int file;
} open_folder;

TS_DEFINE_PART(open_folder, agent_folder, &ts_this_session()->user)

static uint64_t loader_base(int pid) {
    FILE *file = fopen(ts_format("/proc/%d/auxv", pid), "rbe");
    if (!file)
        return 0;
    TS_ON_EXIT(ts_close_file, file);
    Elf64_auxv_t entry;
    while (fread(&entry, sizeof entry, 1, file) && entry.a_type != AT_NULL)
        if (entry.a_type == AT_BASE)
            return entry.a_un.a_val;
    return 0;
}

// It reads no further than the page that holds the word, since the stack may end there.
static ts_error word_at(first_stack *stack, size_t index, uint64_t *word) {
    if (index >= MOST_WORDS)
        return ts_errorf("its stack is not as the loader expects");
    while (stack->words.count <= index) {
        uint64_t page[PAGE / sizeof *word],
            next = stack->address + stack->words.count * sizeof *word;
        size_t size = PAGE - next % PAGE;
        TS_TRY(ts_process->read(next, page, size));
        for (size_t each = 0; each < size / sizeof *word; each++)
            *TS_PUSH(ts_scratch, stack->words) = page[each];
    }
    *word = stack->words.items[index];
    return NULL;
}

static ts_error read_stack(first_stack *stack) {
    uint64_t word = 0;
    TS_TRY(word_at(stack, 0, &word));
    size_t index = stack->environment = TS_MIN(word, MOST_WORDS) + 2;
    do
        TS_TRY(word_at(stack, index++, &word));
    while (word);
    stack->environment_end = index - 1;
    do {
        TS_TRY(word_at(stack, index, &word));
        index += 2;
    } while (word != AT_NULL);
    stack->end = index;
    return word_at(stack, index - 1, &word);
}

static ts_error read_string(uint64_t address, const char **string) {
    ts_text text = {0};
    for (char page[PAGE]; strlen(ts_string(&text)) == text.length;) {
        size_t size = PAGE - (address + text.length) % PAGE;
        TS_TRY(ts_process->read(address + text.length, page, size));
        ts_add_bytes(&text, page, size);
    }
    *string = ts_string(&text);
    return NULL;
}

static void end_elf(void *elf) {
    elf_end(elf);
}

static const char *text_at(Elf *elf, uint64_t offset) {
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && offset < size
               ? ts_substring(ts_scratch, bytes + offset, strnlen(bytes + offset, size - offset))
               : NULL;
}

static const char *first_needed(Elf *elf) {
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int index = 0; gelf_getdyn(elf_getdata(section, NULL), index, &entry); index++)
            if (entry.d_tag == DT_NEEDED)
                return ts_keep(ts_scratch, elf_strptr(elf, header.sh_link, entry.d_un.d_val));
    }
    return NULL;
}

static program_needs read_needs(int pid) {
    program_needs needs = {0};
    FILE *file = fopen(ts_format("/proc/%d/exe", pid), "rbe");
    if (!file)
        return needs;
    TS_ON_EXIT(ts_close_file, file);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fileno(file), ELF_C_READ_MMAP, NULL);
    TS_ON_EXIT(end_elf, elf);
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++)
        if (segment.p_type == PT_INTERP)
            needs.loader = text_at(elf, segment.p_offset);
    needs.first_library = first_needed(elf);
    return needs;
}

// The plugin has loaded with this C library, so the agent will. With another, the program might not
// start at all.
static bool is_own_loader(const char *path) {
    void *handle = dlopen(LD_SO, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *own = NULL;
    struct stat ours, theirs;
    if (handle) {
        dlinfo(handle, RTLD_DI_LINKMAP, (void *)&own);
        dlclose(handle);
    }
    return own && !stat(own->l_name, &ours) && !stat(path, &theirs) &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static void close_folder(void *folder) {
    close(((open_folder *)folder)->file);
}

ts_error cuda_find_plain_path(const char **library) {
    if (access(*library, R_OK))
        return ts_errorf("%s cannot be read (%s)", *library, strerror(errno));
    if (!strpbrk(*library, " :$"))
        return NULL;
    const char *name = strrchr(*library, '/') + 1;
    open_folder *folder = agent_folder();
    if (!folder->file) {
        int file = open(ts_substring(ts_scratch, *library, name - *library), O_PATH | O_CLOEXEC);
        if (file < 0)
            return ts_errorf("the folder of %s cannot be opened (%s)", *library, strerror(errno));
        folder->file = file;
        ts_on_release(&ts_this_session()->user, close_folder, folder);
    }
    *library = ts_format("/proc/%d/fd/%d/%s", getpid(), folder->file, name);
    return NULL;
}

static ts_error extend_environment(const first_stack *stack, ts_strings added,
                                   uint64_t *stack_pointer) {
    size_t count = stack->end + added.count, kept = stack->environment_end, text_size = 0;
    TS_EACH (variable, added)
        text_size += strlen(*variable) + 1;
    uint64_t bottom = (stack->address - added.count * sizeof(uint64_t) - text_size) / 16 * 16;
    uint64_t *words = ts_alloc(ts_scratch, count * sizeof *words + text_size, 1);
    memcpy(words, stack->words.items, kept * sizeof *words);
    memcpy(words + kept + added.count, stack->words.items + kept,
           (stack->end - kept) * sizeof *words);
    char *text = (char *)(words + count);
    for (size_t index = 0; index < added.count; index++) {
        words[kept + index] = bottom + (text - (char *)words);
        text = stpcpy(text, added.items[index]) + 1;
    }
    // The lowest part comes first, so that a failure to grow the stack leaves it whole.
    TS_TRY(ts_process->write(bottom, words, count * sizeof *words + text_size));
    *stack_pointer = bottom;
    return NULL;
}

static bool wants_all_ptx(void) {
    ts_gate_requests requests = {0};
    if (!ts_gates || ts_gates->requests(&requests))
        return false;
    TS_EACH (request, requests)
        if (request->kind != TS_GATE_BREAK && request->kind != TS_GATE_TRACE)
            return true;
    return ts_gates->mode() == TS_GATES_ON;
}

// A cubin from CuPy's cache on disk has no PTX. One who keeps sources there needs that cache.
static bool should_skip_cupy_cache(int pid) {
    char path[PATH_MAX] = "";
    bool is_python = readlink(ts_format("/proc/%d/exe", pid), path, sizeof path - 1) > 0 &&
                     ts_starts_with(basename(path), "python");
    return is_python && wants_all_ptx() && !cuda_program_variable(pid, "CUPY_CACHE_IN_MEMORY") &&
           !cuda_program_variable(pid, "CUPY_CACHE_SAVE_CUDA_SOURCE");
}

static ts_error inject(int pid, const first_stack *stack, const char *library,
                       uint64_t *stack_pointer) {
    program_needs needs = read_needs(pid);
    if (ts_gates && ts_gates->mode() == TS_GATES_OFF)
        return ts_errorf("they were off when it started. Use `run` to start it again");
    if (!needs.loader || !is_own_loader(needs.loader))
        return ts_errorf("it does not use the debugger's C library");
    TS_TRY(cuda_find_plain_path(&library));
    // ASan refuses to start unless it is the first library.
    const char *earlier = cuda_program_variable(pid, "LD_PRELOAD"), *shared;
    if ((!earlier || !*earlier) && needs.first_library && strstr(needs.first_library, "asan"))
        earlier = needs.first_library;
    TS_TRY(cuda_begin_link(pid, &shared));
    ts_strings added = {0};
    if (should_skip_cupy_cache(pid))
        *TS_PUSH(ts_scratch, added) = "CUPY_CACHE_IN_MEMORY=1";
    *TS_PUSH(ts_scratch, added) = ts_format("LD_PRELOAD=%s:%s", earlier ?: "", library);
    *TS_PUSH(ts_scratch, added) = ts_format(TS_AGENT_VARIABLE "%s", shared);
    return extend_environment(stack, added, stack_pointer);
}

ts_error cuda_inject_agent(int pid, uint64_t pc, const char *library, uint64_t *stack_pointer) {
    Elf64_Ehdr header;
    uint64_t base = loader_base(pid);
    if (!base) {
        cuda_forgo_agent("it is linked statically, or is not a 64-bit program");
        return NULL;
    }
    if (pc < base || ts_process->read(base, &header, sizeof header) || pc != base + header.e_entry)
        return NULL;
    first_stack stack = {*stack_pointer};
    const char *last = "";
    TS_TRY(read_stack(&stack));
    if (stack.environment_end > stack.environment)
        TS_TRY(read_string(stack.words.items[stack.environment_end - 1], &last));
    if (ts_starts_with(last, TS_AGENT_VARIABLE))
        return NULL;
    ts_error error = inject(pid, &stack, library, stack_pointer);
    if (error)
        cuda_forgo_agent(error->message);
    return error ? NULL : cuda_update_agent();
}
