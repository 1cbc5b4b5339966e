// The operands of the texture and surface instructions.
#include "emulator/instructions/arithmetic/formats.h"
#include "emulator/instructions/textures/sampling.h"
#include "emulator/instructions/textures/surfaces.h"

#undef FORM
#define FORM TSRT_DETAILS(tsrt_texture_form, instruction)

// For tex, `choice` says how the level is found. For tld4, it is the channel.
enum { FROM_BASE, FROM_LEVEL, FROM_GRADIENTS };
// For txq and suq.
enum { DEPTH = 2, LAYERS, LEVELS, HAS_UNIT_COORDINATES };
enum { FACES = 6 };

static bool read_lookup(tsrt_lookup *lookup, const ts_instruction *instruction, uint8_t *frame,
                        ts_ptx_thread *thread) {
    *lookup = (tsrt_lookup){tsrt_texture_in(instruction, frame, thread, false), thread,
                            FORM->dimensions, .is_cube = FORM->is_cube};
    uint32_t cell = FORM->handle + 1;
    if (!lookup->texture)
        return false;
    if (FORM->has_layers)
        lookup->layer = TSRT_GET(uint32_t, cell++);
    for (int axis = 0; axis < FORM->dimensions; axis++) {
        if (FORM->has_whole_coordinates)
            lookup->offsets[axis] = TSRT_GET(int32_t, cell + axis);
        else
            lookup->at[axis] = TSRT_GET(float, cell + axis);
        if (FORM->offsets)
            lookup->offsets[axis] += extend(TSRT_GET(int32_t, FORM->offsets + axis), 4, true);
    }
    if (FORM->is_cube)
        tsrt_project_on_cube(lookup);
    // A plain 1D texture is a row of a 2D one, and is read at its upper edge. A border shows there.
    if (FORM->dimensions == 1 && !FORM->has_layers && !FORM->has_whole_coordinates)
        lookup->dimensions = 2;
    return true;
}

static void write_texel(const ts_instruction *instruction, uint8_t *frame, tsrt_texel texel) {
    uint32_t *values = texel.channels;
    for (int index = 0; FORM->value_size == 2 && index < 4; index++)
        values[index] = narrow(widen(values[index], SINGLE, 0), HALF, NEAREST, 0);
    for (int index = 0; index < FORM->value_count; index++)
        TSRT_PUT(index, FORM->value_count == 2 ? values[2 * index + 1] << 16 | values[2 * index]
                                               : values[index]);
    if (FORM->reports_residency)
        TSRT_PUT(FORM->value_count, true);
}

// The level at which the longer of the two gradients spans one texel.
static float level_of_gradients(const tsrt_lookup *lookup, const ts_instruction *instruction,
                                uint8_t *frame) {
    float squares[2] = {0};
    for (int axis = 0; axis < FORM->dimensions; axis++) {
        for (int which = 0; which < 2; which++) {
            float step =
                TSRT_GET(float, FORM->detail + which * instruction->cell_counts[2] + axis) *
                (float)lookup->texture->levels->size[axis];
            squares[which] += step * step;
        }
    }
    return log2f(fmaxf(squares[0], squares[1])) / 2;
}

HANDLER(sample) {
    tsrt_lookup lookup;
    if (!read_lookup(&lookup, instruction, frame, thread))
        return;
    if (FORM->has_whole_coordinates)
        return write_texel(
            instruction, frame,
            tsrt_fetch(&lookup, FORM->detail ? TSRT_GET(uint32_t, FORM->detail) : 0));
    if (FORM->choice == FROM_GRADIENTS && (lookup.texture->sampler.anisotropy > 1 || FORM->is_cube))
        return tsrt_raise(thread, cudaErrorIllegalInstruction,
                          "gradients on a cubemap or with anisotropy, which the emulator lacks");
    float level = FORM->choice == FROM_LEVEL       ? TSRT_GET(float, FORM->detail)
                  : FORM->choice == FROM_GRADIENTS ? level_of_gradients(&lookup, instruction, frame)
                                                   : 0;
    write_texel(instruction, frame, tsrt_sample(&lookup, level));
}

HANDLER(gather) {
    tsrt_lookup lookup;
    if (read_lookup(&lookup, instruction, frame, thread))
        write_texel(instruction, frame, tsrt_gather(&lookup, FORM->choice));
}

HANDLER(query) {
    const tsrt_texture *texture =
        tsrt_texture_in(instruction, frame, thread, instruction->opcode[0] == 's');
    if (!texture)
        return;
    uint32_t level = instruction->operand_count > 2 ? TSRT_GET(uint32_t, 2) : 0;
    const uint32_t *size = texture->levels[level < texture->level_count ? level : 0].size;
    uint32_t slices = size[DEPTH] / (texture->flags & cudaArrayCubemap ? FACES : 1);
    bool is_layered = texture->flags & cudaArrayLayered;
    uint32_t answers[] = {size[0],
                          texture->has_rows ? size[1]
                          : is_layered      ? slices
                                            : 0,
                          texture->has_rows && texture->has_slices ? size[DEPTH] : 0,
                          is_layered ? slices : 0,
                          texture->level_count,
                          texture->sampler.has_unit_coordinates};
    TSRT_PUT(0, answers[FORM->choice]);
}

static ts_instruction_function *decode_sampling(const tsrt_opcode *opcode,
                                                const ts_instruction *instruction,
                                                tsrt_texture_form *form) {
    bool gathers = !strcmp(opcode->name, "tld4");
    form->choice =
        gathers ? tsrt_which(opcode, "r g b a") & 3 : 1 + tsrt_which(opcode, "level grad");
    uint32_t offsets = 2 + (gathers ? 0 : form->choice);
    form->value_count = tsrt_has(opcode, "v2") ? 2 : 4;
    form->value_size = tsrt_which(opcode, "f16 f16x2") >= 0 ? 2 : 4;
    form->reports_residency = instruction->cell_counts[0] > form->value_count;
    form->has_whole_coordinates = !strcmp(opcode->modifiers[opcode->count - 1], "s32");
    form->detail = offsets > 2 ? tsrt_first_cell(instruction, 2) : 0;
    if (instruction->operand_count > offsets)
        form->offsets = tsrt_first_cell(instruction, offsets);
    // What else may follow is a depth to compare with, which CUDA has no way to set up.
    if (form->offsets && (instruction->operand_count > offsets + 1 ||
                          instruction->cell_counts[offsets] < form->dimensions))
        return NULL;
    return gathers ? gather : sample;
}

ts_instruction_function *tsrt_decode_texture(const tsrt_opcode *opcode,
                                             const ts_instruction *instruction, void *details) {
    enum { TEX, TLD4, SULD, SUST, TXQ, SUQ };
    enum { FIRST_LAYERED = 3, CUBE = 5, CUBES };
    tsrt_texture_form *form = details;
    int name = tsrt_which_name(opcode, "tex tld4 suld sust txq suq");
    if (name < 0)
        return NULL;
    form->handle = name == SUST ? 0 : instruction->cell_counts[0];
    if (name >= TXQ) {
        int wanted = tsrt_which(opcode, "width height depth array_size num_mipmap_levels "
                                        "normalized_coords");
        form->choice = wanted;
        return wanted < 0 ? NULL : query;
    }
    int geometry = tsrt_which(opcode, "1d 2d 3d a1d a2d cube acube");
    if (geometry < 0)
        return NULL;
    form->is_cube = geometry >= CUBE;
    form->dimensions = form->is_cube ? 3 : geometry % FIRST_LAYERED + 1;
    form->has_layers = geometry >= FIRST_LAYERED && geometry != CUBE;
    if (name <= TLD4)
        return decode_sampling(opcode, instruction, form);
    int type = tsrt_which(opcode, "b8 b16 b32 b64");
    if (type < 0 || !tsrt_has(opcode, "b"))
        return NULL;
    form->choice = 1 + tsrt_which(opcode, "clamp zero");
    form->values = name == SUST ? instruction->cell_counts[0] : 0;
    form->value_count = instruction->cell_counts[name == SUST];
    form->value_size = 1 << type;
    return name == SUST ? tsrt_store_to_surface : tsrt_load_from_surface;
}
