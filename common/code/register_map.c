#include "code/register_map.h"

#include "code/reader.h"

bool cuda_map_register(const cuda_function *function, const char *name, uint64_t pc,
                       cuda_piece pieces[2]) {
    cuda_reader map = cuda_read_section(function->module->register_map);
    uint64_t offset = pc - function->start;
    uint32_t found[2] = {0};
    for (bool is_wanted = false; !is_wanted;) {
        if (!cuda_has_more(&map))
            return false;
        is_wanted = !strcmp(cuda_take_string(&map), function->symbol);
        for (uint64_t entries = cuda_take_fixed(&map, 4); entries && !map.failed; entries--) {
            uint32_t half = cuda_take_fixed(&map, 4) & 3;
            const char *entry_name = cuda_take_string(&map);
            uint32_t piece = cuda_take_fixed(&map, 4);
            uint64_t first = cuda_take_fixed(&map, 4), last = cuda_take_fixed(&map, 4);
            if (!is_wanted || half > 1 || offset < first || offset > last ||
                strcmp(entry_name, name) != 0)
                continue;
            if (found[half] && found[half] != piece)
                return false;
            found[half] = piece;
        }
    }
    pieces[0] = cuda_decode_piece(found[0]);
    pieces[1] = cuda_decode_piece(found[1]);
    return !map.failed;
}
