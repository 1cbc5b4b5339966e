#include "emulator/checks/choice.h"

bool tsrt_checks_launch(const ts_emulated_launch *launch) {
    return launch;
}

bool tsrt_checks_tile(const ts_resident *tile) {
    return tsrt_checks_launch(tile->launch);
}
