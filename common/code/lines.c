// The table is a program for DWARF's line machine, whose opcodes move an address and a line and
// emit rows. NVIDIA's two extended opcodes mark the rows that follow as inlined through an earlier
// row of the same sequence, so a sequence's rows are kept until it ends.
#include "code/lines.h"

#include "base/text.h"
#include "code/reader.h"

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONSTANT_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS, INLINED_CALL = 0x90, SET_FUNCTION_NAME };

typedef struct {
    uint32_t instruction_size, line_range, opcode_base;
    int32_t line_base;
    cuda_reader operand_counts;
    cuda_source_files files;
    cuda_section strings;
    uint64_t names_offset;

    cuda_line_row row;
    ts_arena *memory;
    TS_LIST(const cuda_line_row *) sequence;
    void (*visit)(const cuda_line_row *row, void *context);
    void *context;
} machine;

static bool read_header(machine *state, cuda_reader *unit, size_t offset_size) {
    uint64_t version = cuda_take_fixed(unit, 2);
    cuda_reader header = cuda_take_part(unit, cuda_take_fixed(unit, offset_size));
    state->instruction_size = cuda_take_fixed(&header, 1);
    cuda_take_part(&header, version >= 4 ? 2 : 1); // Nothing here needs statement marks.
    state->line_base = (int32_t)(cuda_take_fixed(&header, 1) ^ 0x80) - 0x80;
    state->line_range = cuda_take_fixed(&header, 1);
    state->opcode_base = cuda_take_fixed(&header, 1);
    state->operand_counts = cuda_take_part(&header, state->opcode_base - 1);
    ts_strings directories = {0};
    for (const char *name; *(name = cuda_take_string(&header));)
        *TS_PUSH(ts_scratch, directories) = name;
    for (const char *name; *(name = cuda_take_string(&header));) {
        uint64_t directory = cuda_take_leb128(&header, false) - 1;
        cuda_take_leb128(&header, false); // Its time and its size.
        cuda_take_leb128(&header, false);
        *TS_PUSH(ts_scratch, state->files) = (cuda_source_file){
            directory < directories.count ? directories.items[directory] : "", name};
    }
    state->names_offset = cuda_has_more(&header) ? cuda_take_fixed(&header, 4) : 0;
    return !header.failed && version >= 2 && version <= 4 && state->line_range;
}

cuda_source_files cuda_files_of_table(cuda_section lines, uint64_t offset) {
    cuda_reader all = cuda_read_section(lines);
    size_t offset_size;
    cuda_take_part(&all, offset);
    cuda_reader unit = cuda_take_unit(&all, &offset_size);
    machine state = {0};
    return read_header(&state, &unit, offset_size) ? state.files : (cuda_source_files){0};
}

cuda_source_file cuda_file_numbered(cuda_source_files files, uint64_t number) {
    return number - 1 < files.count ? files.items[number - 1] : (cuda_source_file){"", ""};
}

static void set_file(machine *state, uint64_t number) {
    cuda_source_file file = cuda_file_numbered(state->files, number);
    state->row.directory = file.directory;
    state->row.file = file.name;
}

static void begin_sequence(machine *state) {
    ts_arena_clear(state->memory);
    state->sequence.count = 0;
    state->row = (cuda_line_row){.line = 1};
    set_file(state, 1);
}

static void emit(machine *state) {
    const cuda_line_row *row = ts_copy(state->memory, &state->row, sizeof *row);
    *TS_PUSH(state->memory, state->sequence) = row;
    state->visit(row, state->context);
}

static void run_extended(machine *state, cuda_reader operands) {
    uint64_t operation = cuda_take_fixed(&operands, 1);
    if (operation == END_SEQUENCE) {
        state->row.ends_sequence = true;
        emit(state);
        begin_sequence(state);
    } else if (operation == SET_ADDRESS) {
        state->row.address = cuda_take_fixed(&operands, 8);
    } else if (operation == INLINED_CALL || operation == SET_FUNCTION_NAME) {
        if (operation == INLINED_CALL) {
            uint64_t call = cuda_take_leb128(&operands, false) - 1;
            state->row.caller = call < state->sequence.count ? state->sequence.items[call] : NULL;
        }
        cuda_reader names = cuda_read_section(state->strings);
        cuda_take_part(&names, state->names_offset + cuda_take_leb128(&operands, false));
        state->row.inlined = state->row.caller ? cuda_take_string(&names) : NULL;
    }
}

static void run_standard(machine *state, uint32_t opcode, cuda_reader *program) {
    switch (opcode) {
    case EXTENDED:
        run_extended(state, cuda_take_part(program, cuda_take_leb128(program, false)));
        break;
    case COPY:
        emit(state);
        break;
    case ADVANCE_PC:
        state->row.address += state->instruction_size * cuda_take_leb128(program, false);
        break;
    case ADVANCE_LINE:
        state->row.line += cuda_take_leb128(program, true);
        break;
    case SET_FILE:
        set_file(state, cuda_take_leb128(program, false));
        break;
    case CONSTANT_ADD_PC:
        state->row.address +=
            state->instruction_size * ((255 - state->opcode_base) / state->line_range);
        break;
    case FIXED_ADVANCE_PC:
        state->row.address += cuda_take_fixed(program, 2);
        break;
    default:
        for (int count = state->operand_counts.at[opcode - 1]; count; count--)
            cuda_take_leb128(program, false);
    }
}

bool cuda_each_line(cuda_section lines, cuda_section strings,
                    void (*visit)(const cuda_line_row *row, void *context), void *context) {
    ts_arena *memory = ts_arena_child(ts_scratch);
    for (cuda_reader all = cuda_read_section(lines); cuda_has_more(&all);) {
        size_t offset_size;
        cuda_reader program = cuda_take_unit(&all, &offset_size);
        machine state = {.strings = strings, .memory = memory, .visit = visit, .context = context};
        if (!read_header(&state, &program, offset_size))
            return false;
        for (begin_sequence(&state); cuda_has_more(&program);) {
            uint32_t opcode = cuda_take_fixed(&program, 1), special = opcode - state.opcode_base;
            if (opcode < state.opcode_base) {
                run_standard(&state, opcode, &program);
                continue;
            }
            state.row.address += state.instruction_size * (special / state.line_range);
            state.row.line += state.line_base + special % state.line_range;
            emit(&state);
        }
        if (program.failed)
            return false;
    }
    ts_arena_clear(memory);
    return true;
}
