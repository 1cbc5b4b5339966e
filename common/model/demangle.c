// Of libiberty this links only cp-demangle.c, whose licence allows that in any program.
#include "model/demangle.h"

#include "base/text.h"

#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

// The library's own limit of 1,024 characters refuses CUTLASS's kernels. It works on the stack, and
// a name can be exponentially longer than its symbol, so there must still be limits.
enum { LONGEST_SYMBOL = 8 << 10, LONGEST_NAME = 256 << 10 };

typedef struct {
    ts_text text;
    jmp_buf too_long;
} output;

static void add_piece(const char *piece, size_t length, void *context) {
    output *name = context;
    if (name->text.length + length > LONGEST_NAME)
        longjmp(name->too_long, 1);
    ts_add_bytes(&name->text, piece, length);
}

const char *ts_demangle(const char *symbol, ts_spelling spelling) {
    output name = {0};
    if (strlen(symbol) > LONGEST_SYMBOL)
        return symbol;
    if (setjmp(name.too_long))
        return symbol;
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE | DMGL_NO_RECURSE_LIMIT |
                  (spelling == TS_WITHOUT_RESULT ? DMGL_RET_DROP : 0);
    return cplus_demangle_v3_callback(symbol, options, add_piece, &name) ? ts_string(&name.text)
                                                                         : symbol;
}
