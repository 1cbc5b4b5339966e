#include "compiler/assembly.h"

const char *ts_add_sites(const char *assembly, const ts_device_ranges *ranges) {
    (void)ranges;
    return assembly;
}
