// The system does not fault on a closed page: it fails with EFAULT. So with the race detector, the
// C library's functions that hand it a buffer hold that open, and then judge the access.
#include "emulator/checks/detector.h"
#include "emulator/checks/guards.h"
#include "emulator/checks/host_races.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

// All their parameters travel in registers.
typedef long function(long a, long b, long c, long d, long e, long f);

typedef struct {
    const struct iovec *pieces;
    size_t count;
    size_t unit; // The bytes for each 1 in the result.
    bool writes;
} buffer;

static tsrt_range pages_of(buffer data) {
    tsrt_range all = {UINT64_MAX, 0};
    for (const struct iovec *each = data.pieces; each < data.pieces + data.count; each++) {
        tsrt_range own = tsrt_pages_around((uintptr_t)each->iov_base, each->iov_len);
        all.first = each->iov_len && own.first < all.first ? own.first : all.first;
        all.end = each->iov_len && own.end > all.end ? own.end : all.end;
    }
    return all.end ? all : (tsrt_range){0};
}

static void judge(buffer data, size_t left) {
    for (const struct iovec *each = data.pieces; left && each < data.pieces + data.count; each++) {
        uint64_t start = (uintptr_t)each->iov_base;
        size_t size = left < each->iov_len ? left : each->iov_len;
        if (tsrt_is_guarded((tsrt_range){start, start + size}))
            tsrt_judge_host_call((tsrt_operand){start, size, data.writes});
        left -= size;
    }
}

static long call_with(buffer data, function *next, const long *with) {
    int error = errno;
    tsrt_range *hold = tsrt_hold_open(pages_of(data));
    errno = error;
    long result = next(with[0], with[1], with[2], with[3], with[4], with[5]);
    error = errno;
    if (result > 0)
        judge(data, result * data.unit);
    tsrt_release_hold(hold);
    errno = error;
    return result;
}

// dlsym is not for a signal's handler, so it is called early. Another library may be earlier still.
#define REPLACE(name)                                                                              \
    static function *next_##name;                                                                  \
    __attribute__((constructor)) static function *find_##name(void) {                              \
        return next_##name = next_##name ?: (function *)dlsym(RTLD_NEXT, #name);                   \
    }                                                                                              \
    __attribute__((weak, visibility("default"))) function replace_##name __asm__(#name);           \
    long replace_##name(long a, long b, long c, long d, long e, long f)

#define WITH_BUFFER(name, ...)                                                                     \
    REPLACE(name) {                                                                                \
        if (!tsrt_detects_races() || tsrt_on_device())                                             \
            return find_##name()(a, b, c, d, e, f);                                                \
        return call_with((buffer){__VA_ARGS__}, find_##name(), (long[]){a, b, c, d, e, f});        \
    }

#define BYTES(start, size) &(struct iovec){(void *)(start), (size)}, 1, 1
#define ITEMS(start, size, count)                                                                  \
    &(struct iovec){(void *)(start), (size_t)(size) * (count)}, 1, size
#define PIECES(list, count)                                                                        \
    (const struct iovec *)(list), (list) && (int)(count) > 0 ? (int)(count) : 0, 1
#define MESSAGE(it)                                                                                \
    PIECES((it) ? ((struct msghdr *)(it))->msg_iov : NULL, ((struct msghdr *)(it))->msg_iovlen)

// clang-format off
WITH_BUFFER(write, BYTES(b, c))
WITH_BUFFER(pwrite, BYTES(b, c))
WITH_BUFFER(pwrite64, BYTES(b, c))
WITH_BUFFER(send, BYTES(b, c))
WITH_BUFFER(sendto, BYTES(b, c))
WITH_BUFFER(writev, PIECES(b, c))
WITH_BUFFER(pwritev, PIECES(b, c))
WITH_BUFFER(pwritev64, PIECES(b, c))
WITH_BUFFER(pwritev64v2, PIECES(b, c))
WITH_BUFFER(sendmsg, MESSAGE(b))
WITH_BUFFER(fwrite, ITEMS(a, b, c))
WITH_BUFFER(fwrite_unlocked, ITEMS(a, b, c))
WITH_BUFFER(read, BYTES(b, c), true)
WITH_BUFFER(__read_chk, BYTES(b, c), true)
WITH_BUFFER(pread, BYTES(b, c), true)
WITH_BUFFER(__pread_chk, BYTES(b, c), true)
WITH_BUFFER(pread64, BYTES(b, c), true)
WITH_BUFFER(__pread64_chk, BYTES(b, c), true)
WITH_BUFFER(recv, BYTES(b, c), true)
WITH_BUFFER(__recv_chk, BYTES(b, c), true)
WITH_BUFFER(recvfrom, BYTES(b, c), true)
WITH_BUFFER(getrandom, BYTES(a, b), true)
WITH_BUFFER(readv, PIECES(b, c), true)
WITH_BUFFER(preadv, PIECES(b, c), true)
WITH_BUFFER(preadv64, PIECES(b, c), true)
WITH_BUFFER(preadv64v2, PIECES(b, c), true)
WITH_BUFFER(recvmsg, MESSAGE(b), true)
WITH_BUFFER(fread, ITEMS(a, b, c), true)
WITH_BUFFER(fread_unlocked, ITEMS(a, b, c), true)
WITH_BUFFER(__fread_chk, ITEMS(a, c, d), true)
// clang-format on

// A fault kills a thread that has blocked SIGSEGV, and worker threads often block all signals.
#define KEEPING_FAULTS(name)                                                                       \
    REPLACE(name) {                                                                                \
        sigset_t signals;                                                                          \
        if (!b || (int)a == SIG_UNBLOCK || !tsrt_detects_races())                                  \
            return find_##name()(a, b, c, d, e, f);                                                \
        signals = *(const sigset_t *)b;                                                            \
        sigdelset(&signals, SIGSEGV);                                                              \
        return find_##name()(a, (long)&signals, c, d, e, f);                                       \
    }

KEEPING_FAULTS(pthread_sigmask)
KEEPING_FAULTS(sigprocmask)

// NOLINTEND(performance-no-int-to-ptr)
