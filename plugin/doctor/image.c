#include "doctor/image.h"

#include "code/lines.h"
#include "ptx/embedded.h"
#include "ptx/parser.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

bool ts_names_file(const char *name, const char *path) {
    while (ts_starts_with(name, "./") || ts_starts_with(name, "../"))
        name = strchr(name, '/') + 1;
    size_t length = strlen(name), whole = strlen(path);
    return length <= whole && ts_equal(path + whole - length, name) &&
           (length == whole || path[whole - length - 1] == '/');
}

// A full demangler would need libstdc++, which a copied build cannot count on.
// The debugger's whole paths say where a source is now, which need not be where it was compiled.
static bool is_named(const char *name, const char *recorded) {
    char real[PATH_MAX];
    if (ts_names_file(name, recorded))
        return true;
    return *name == '/' && ts_equal(basename(name), basename(recorded)) &&
           (!realpath(recorded, real) || ts_equal(real, name));
}

// PTX has octal escapes for the bytes beyond ASCII, and ptxas copies them into the cubin.
static const char *unescaped(const char *text) {
    ts_text path = {0};
    for (const char *at = text; *at; at++) {
        char byte = *at;
        // In a file's own name, ptxas takes the last backslash for the end of the folder.
        bool is_mistaken = byte == '/' && at - text >= 4 && at[-4] == '\\' && !strchr(at + 1, '/');
        if ((byte == '\\' || is_mistaken) && strspn(at + 1, "01234567") >= 3) {
            byte = (char)strtoul(ts_substring(ts_scratch, at + 1, 3), NULL, 8);
            at += 3;
        }
        ts_add_bytes(&path, &byte, 1);
    }
    return ts_string(&path);
}

// Tells whether this is the file whose lines are wanted.
static bool add_source(ts_program *program, const char *path) {
    void **known = ts_map_at(ts_scratch, &program->known_sources, path, strlen(path));
    if (!*known)
        *known = (void *)(*TS_PUSH(ts_scratch, program->sources) = ts_keep(ts_scratch, path));
    return program->wanted_file && is_named(program->wanted_file, path);
}

static void add_line(ts_program *program, uint32_t line, const char *symbol) {
    if (line)
        *TS_PUSH(ts_scratch, program->lines) = (ts_gpu_line){line, symbol};
}

typedef struct {
    ts_arena *arena;
    ts_program *program;
    TS_LIST(const char *) symbols; // By index. NULL for all but functions.
    ts_map is_wanted;              // By the addresses of a row's directory and file.
} cubin;

static void read_functions(Elf *elf, cubin *cubin, ts_embedded_module *module) {
    Elf_Scn *table = cuda_section_named(elf, ".symtab");
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    for (int index = 0; data && gelf_getsym(data, index, &symbol); index++) {
        bool is_defined = GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
        const char *name = is_defined ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        // Optimised code has a copy of a function for each kernel, named $KERNEL$FUNCTION.
        name = ts_keep(ts_scratch, name && *name == '$' ? strrchr(name, '$') + 1 : name);
        *TS_PUSH(cubin->arena, cubin->symbols) = name;
        if (name)
            *TS_PUSH(ts_scratch, module->functions) =
                (ts_gpu_function){name, cuda_is_kernel_symbol(&symbol)};
    }
}

// Until it is loaded, every function is at address 0. This puts each at its symbol's index << 32.
static void relocate(Elf *elf, const char *name, size_t entry_size, cuda_section lines) {
    cuda_reader entries = cuda_read_section(cuda_bytes_named(elf, name));
    while (cuda_has_more(&entries)) {
        cuda_reader entry = cuda_take_part(&entries, entry_size);
        uint64_t offset = cuda_take_fixed(&entry, 8);
        uint64_t address = ELF64_R_SYM(cuda_take_fixed(&entry, 8)) << 32;
        if (!entry.failed && offset < lines.size && lines.size - offset >= sizeof address)
            memcpy((uint8_t *)lines.bytes + offset, &address, sizeof address);
    }
}

static void visit_row(const cuda_line_row *row, void *context) {
    static const bool answers[] = {false, true};
    cubin *cubin = context;
    if (row->ends_sequence || !row->file)
        return;
    const char *key[] = {row->directory, row->file};
    const bool **is_wanted =
        (const bool **)ts_map_at(cubin->arena, &cubin->is_wanted, (const void *)key, sizeof key);
    if (!*is_wanted) {
        bool is_whole = *row->file == '/' || !row->directory || !*row->directory;
        const char *path = is_whole ? row->file : ts_format("%s/%s", row->directory, row->file);
        *is_wanted = &answers[add_source(cubin->program, unescaped(path))];
    }
    uint64_t index = row->address >> 32;
    if (**is_wanted)
        add_line(cubin->program, row->line,
                 index < cubin->symbols.count ? cubin->symbols.items[index] : NULL);
}

static ts_release toolkit_of(Elf *elf) {
    static const char prefix[] = ", release ";
    cuda_section note = cuda_bytes_named(elf, ".note.nv.tkinfo");
    // The NUL behind the image bounds this string.
    const char *text = note.size ? memmem(note.bytes, note.size, prefix, strlen(prefix)) : NULL;
    return text ? ts_release_after(text, prefix) : 0;
}

static bool holds(cuda_section section, const char *text) {
    return section.size && memmem(section.bytes, section.size, text, strlen(text));
}

// Triton names itself only where it gives variables. But its source is Python, and unlike Numba it
// has one shared array of a fixed name, or else says what its pointers are and requires a tile
// size.
static bool is_tritons(Elf *elf) {
    cuda_section lines = cuda_bytes_named(elf, ".debug_line"), ptx = ts_embedded_ptx(elf);
    return holds(lines, ".py") &&
           (holds(ptx, "global_smem") || (holds(ptx, ".reqntid") && holds(ptx, ".ptr .global")));
}

bool ts_read_cubin(ts_arena *arena, cuda_section code, ts_embedded_module *module,
                   ts_program *program) {
    Elf *elf = elf_memory((char *)code.bytes, code.size);
    GElf_Ehdr header;
    bool is_sound = gelf_getehdr(elf, &header) && header.e_machine == EM_CUDA &&
                    cuda_section_named(elf, ".symtab");
    if (is_sound) {
        cubin cubin = {arena, program};
        read_functions(elf, &cubin, module);
        module->toolkit = toolkit_of(elf);
        cuda_section lines = cuda_bytes_named(elf, ".debug_line");
        if (lines.size) {
            bool has_variables = cuda_section_named(elf, ".debug_info");
            module->debug_info = has_variables ? TS_FULL_DEBUG_INFO : TS_LINES_ONLY;
            module->is_tritons = is_tritons(elf);
            lines.bytes = ts_copy(arena, lines.bytes, lines.size);
            relocate(elf, ".rel.debug_line", sizeof(Elf64_Rel), lines);
            relocate(elf, ".rela.debug_line", sizeof(Elf64_Rela), lines);
            is_sound =
                cuda_each_line(lines, cuda_bytes_named(elf, ".debug_str"), visit_row, &cubin);
        }
    }
    elf_end(elf);
    return is_sound;
}

static void add_lines(ts_arena *arena, ts_map *wanted, const ts_ptx_function *function,
                      const char *symbol, ts_program *program) {
    TS_EACH (each, function->statements)
        if (each->kind == TS_PTX_LOC &&
            *ts_map_at(arena, wanted, &each->location.file, sizeof each->location.file))
            add_line(program, each->location.line, symbol);
}

bool ts_read_ptx(ts_arena *arena, cuda_section code, ts_embedded_module *module,
                 ts_program *program) {
    const char *text = (const char *)code.bytes;
    ts_ptx_module ptx;
    if (ts_parse_ptx(arena, text, strnlen(text, code.size), &ptx))
        return false;
    ts_map wanted = {0}; // By file number.
    TS_EACH (file, ptx.files)
        if (add_source(program, file->path))
            *ts_map_at(arena, &wanted, &file->number, sizeof file->number) = file;
    TS_EACH (function, ptx.functions) {
        if (!function->has_body)
            continue;
        const char *symbol = ts_keep(ts_scratch, function->name);
        *TS_PUSH(ts_scratch, module->functions) = (ts_gpu_function){symbol, function->is_kernel};
        add_lines(arena, &wanted, function, symbol, program);
    }
    if (ptx.files.count)
        module->debug_info = ptx.is_debug ? TS_FULL_DEBUG_INFO : TS_LINES_ONLY;
    return true;
}
