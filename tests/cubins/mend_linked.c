// mend_linked FILE prints a linked cubin with its call frames as they are loaded.
#include "base/entry.h"
#include "base/system.h"
#include "gates/linked_frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void print_mended(void *path) {
    const char *bytes;
    struct stat status;
    if (ts_read_text_file(path, &bytes) || stat(path, &status))
        exit(EXIT_FAILURE);
    cuda_section mended =
        ts_mend_call_frames((cuda_section){(const uint8_t *)bytes, status.st_size});
    fwrite(mended.bytes, 1, mended.size, stdout);
}

int main(int count, char **arguments) {
    return count > 1 && ts_enter(print_mended, arguments[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
