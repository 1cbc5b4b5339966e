#include "targets/cuda/control/state.h"

TS_DEFINE_PART(cuda_control, control_part, &ts_this_session()->process)

cuda_control *cuda_this_control(void) {
    cuda_control *control = control_part();
    if (!control->session) {
        ts_arena *memory = &ts_this_session()->process.memory;
        control->inserted.memory = ts_arena_child(memory);
        control->wave.memory = ts_arena_child(memory);
        control->session = ts_this_session();
    }
    return control;
}
