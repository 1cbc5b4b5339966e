#include "code/call_frames.h"

#include "code/reader.h"
#include "code/register_map.h"

enum {
    CFA_NOP = 0,
    CFA_ADVANCE_1 = 2,
    CFA_ADVANCE_2 = 3,
    CFA_ADVANCE_4 = 4,
    CFA_OFFSET = 5,
    CFA_RESTORE = 6,
    CFA_UNDEFINED = 7,
    CFA_SAME_VALUE = 8,
    CFA_DEFINE = 12,
    CFA_DEFINE_OFFSET = 14,
};

typedef struct {
    uint64_t code_unit, data_unit, address;
    cuda_frame_layout *layout, initial;
} machine;

// SASS_REGISTERS for anything but a general register.
static uint32_t take_register(cuda_reader *program) {
    cuda_piece piece = cuda_decode_piece(cuda_take_leb128(program, false));
    return piece.storage == CUDA_IN_REGISTER && piece.index < SASS_REGISTERS ? piece.index
                                                                             : SASS_REGISTERS;
}

static void set_rule(machine *state, uint32_t operation, cuda_reader *program) {
    uint32_t number = take_register(program);
    struct cuda_saved_register rule = {operation == CFA_UNDEFINED ? CUDA_LOST : CUDA_UNCHANGED, 0};
    if (operation == CFA_OFFSET)
        rule = (struct cuda_saved_register){
            CUDA_ON_STACK, (int32_t)(cuda_take_leb128(program, false) * state->data_unit)};
    if (number < SASS_REGISTERS)
        state->layout->saved[number] =
            operation == CFA_RESTORE ? state->initial.saved[number] : rule;
}

static bool run(machine *state, cuda_reader program, uint64_t pc) {
    while (cuda_has_more(&program) && state->address <= pc) {
        uint32_t operation = cuda_take_fixed(&program, 1);
        switch (operation) {
        case CFA_NOP:
            break;
        case CFA_ADVANCE_1:
        case CFA_ADVANCE_2:
        case CFA_ADVANCE_4:
            state->address +=
                state->code_unit * cuda_take_fixed(&program, 1U << (operation - CFA_ADVANCE_1));
            break;
        case CFA_OFFSET:
        case CFA_RESTORE:
        case CFA_UNDEFINED:
        case CFA_SAME_VALUE:
            set_rule(state, operation, &program);
            break;
        case CFA_DEFINE:
            state->layout->base_register = take_register(&program);
            __attribute__((fallthrough));
        case CFA_DEFINE_OFFSET:
            state->layout->base_offset = (int32_t)cuda_take_leb128(&program, false);
            break;
        default:
            return false;
        }
    }
    return !program.failed;
}

static bool run_common_entry(machine *state, cuda_section section, uint64_t offset) {
    cuda_reader all = cuda_read_section(section);
    size_t offset_size;
    cuda_take_part(&all, offset);
    cuda_reader entry = cuda_take_unit(&all, &offset_size);
    cuda_take_part(&entry, offset_size + 1); // Its mark and its version.
    if (*cuda_take_string(&entry))
        return false;
    state->code_unit = cuda_take_leb128(&entry, false);
    state->data_unit = cuda_take_leb128(&entry, true);
    cuda_take_leb128(&entry, false); // The return address, which the driver supplies.
    bool understood = run(state, entry, UINT64_MAX);
    state->initial = *state->layout;
    return understood;
}

bool cuda_layout_at(const cuda_function *function, uint64_t pc, cuda_frame_layout *layout) {
    if (!function)
        return false;
    cuda_section section = function->module->call_frames;
    uint64_t common = 0; // ptxas writes one before each function's entry.
    bool is_lost = false;
    for (cuda_reader all = cuda_read_section(section); cuda_has_more(&all);) {
        size_t start = all.at - section.bytes, offset_size;
        cuda_reader entry = cuda_take_unit(&all, &offset_size);
        uint64_t pointer = cuda_take_fixed(&entry, offset_size);
        bool is_common = pointer == (offset_size == 8 ? UINT64_MAX : UINT32_MAX);
        common = is_common ? start : common;
        is_lost |= !is_common && pointer != common;
        if (is_common || cuda_take_fixed(&entry, 8) != function->start)
            continue;
        cuda_take_part(&entry, 8); // The function's size.
        *layout =
            (cuda_frame_layout){.base_register = SASS_REGISTERS, .is_lost_to_debugger = is_lost};
        machine state = {.address = function->start, .layout = layout};
        return run_common_entry(&state, section, common) && run(&state, entry, pc) &&
               layout->base_register < SASS_REGISTERS;
    }
    return false;
}
