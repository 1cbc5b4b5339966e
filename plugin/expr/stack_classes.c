#include "expr/stack_classes.h"

#include "tilescope/session.h"

#include <string.h>

typedef struct {
    ts_map by_stack;
    // Reading a call stack is a driver call for each thread, so the last tile's are kept.
    const ts_tile *tile;
    ts_stack_class *of_thread[TS_TILE_THREADS];
} known_classes;

TS_DEFINE_PART(known_classes, classes, &ts_this_stop()->owner)

static ts_error class_of(const ts_tile *tile, uint32_t thread, ts_stack_class **found) {
    ts_call_stack stack;
    TS_TRY(ts_target->call_stack(tile, thread, &stack));
    uint64_t key[1 + TS_MAX_CALL_DEPTH];
    size_t size = stack.count * sizeof *stack.pc;
    key[0] = (uintptr_t)tile->launch;
    memcpy(key + 1, stack.pc, size);
    ts_stack_class **stack_class =
        (ts_stack_class **)ts_map_at(ts_scratch, &classes()->by_stack, key, sizeof *key + size);
    if (!*stack_class) {
        *stack_class = TS_NEW(ts_scratch, ts_stack_class, 1);
        **stack_class = (ts_stack_class){.tile = tile,
                                         .thread = thread,
                                         .depth = stack.count - 1,
                                         .pcs = ts_copy(ts_scratch, stack.pc, size)};
    }
    *found = *stack_class;
    return NULL;
}

static ts_stack_group *group_of(ts_arena *arena, ts_stack_groups *stack_groups,
                                ts_stack_class *stack_class) {
    TS_EACH (stack_group, *stack_groups)
        if (stack_group->stack_class == stack_class)
            return stack_group;
    ts_stack_group *stack_group = TS_PUSH(arena, *stack_groups);
    stack_group->stack_class = stack_class;
    return stack_group;
}

ts_error ts_find_stack_groups(ts_arena *arena, const ts_tile *tile, const ts_mask *threads,
                              ts_stack_groups *stack_groups) {
    known_classes *known = classes();
    if (known->tile != tile)
        memset((void *)known->of_thread, 0, sizeof known->of_thread);
    known->tile = tile;
    *stack_groups = (ts_stack_groups){0};
    ts_stack_group *last = NULL;
    TS_EACH_THREAD (thread, threads) {
        ts_stack_class **stack_class = &known->of_thread[thread];
        if (last && !last->stack_class->depth &&
            last->stack_class->pcs[0] == ts_thread_pc(tile, thread))
            *stack_class = last->stack_class;
        else if (!*stack_class)
            TS_TRY(class_of(tile, thread, stack_class));
        if (!last || last->stack_class != *stack_class)
            last = group_of(arena, stack_groups, *stack_class);
        ts_mask_add(&last->threads, thread);
    }
    return NULL;
}

uint32_t ts_level_with_variables(ts_frames frames, uint32_t level) {
    for (; level + 1 < frames.count; level++) {
        const ts_frame *frame = &frames.items[level];
        if (!ts_is_python_file(frame->file) || frame[1].depth != frame->depth ||
            !ts_equal(frame[1].function, frame->function))
            break;
    }
    return level;
}

ts_error ts_stack_class_frames(ts_stack_class *stack_class, ts_frames *frames) {
    if (!stack_class->frames.count)
        TS_TRY(ts_symbols->frames(ts_thread_slot(stack_class->tile, stack_class->thread),
                                  &stack_class->frames));
    // Below an emulated kernel lies a frame of the runtime's.
    while (stack_class->frames.count > 1 &&
           !stack_class->frames.items[stack_class->frames.count - 1].line &&
           stack_class->frames.items[stack_class->frames.count - 1].depth > stack_class->depth)
        stack_class->frames.count--;
    *frames = stack_class->frames;
    return frames->count ? NULL : ts_errorf("The debugger shows no frame for a GPU thread.");
}
