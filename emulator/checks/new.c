// C++'s new and delete. The linker's --wrap sends them here, so a program may still replace them.
#include "emulator/checks/access.h"

#define NEW(symbol)                                                                                \
    void *__real_##symbol(size_t size);                                                            \
    void *__wrap_##symbol(size_t size) {                                                           \
        return tsrt_on_device() ? tsrt_allocate(TSRT_HEAP, size) : __real_##symbol(size);          \
    }

// The forms that take no size ignore the register that holds it.
#define DELETE(symbol)                                                                             \
    void __real_##symbol(void *pointer, size_t size);                                              \
    void __wrap_##symbol(void *pointer, size_t size) {                                             \
        if (tsrt_on_device())                                                                      \
            tsrt_free_on_device(tsrt_thread(), pointer);                                           \
        else                                                                                       \
            __real_##symbol(pointer, size);                                                        \
    }

NEW(_Znwm)
NEW(_Znam)
DELETE(_ZdlPv)
DELETE(_ZdaPv)
DELETE(_ZdlPvm)
DELETE(_ZdaPvm)
