#include "tools/dump/unpack.h"

#include "base/entry.h"
#include "base/text.h"
#include "tools/dump/file.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

// The window has room for what `xz -9` asks for.
enum { CHUNK = 64 << 10, WINDOW_BITS = 27, GZIP_WINDOW = 16 + MAX_WBITS };

typedef enum { GOING, DAMAGED, TOO_LARGE } progress;

typedef struct {
    uint8_t *in, *out;
    size_t in_size, out_size; // What is left of each.
    z_stream gzip;
    lzma_stream xz;
    ZSTD_DStream *zstd;
} decoder;

static void advance(decoder *state, size_t in_left, size_t out_left) {
    state->in += state->in_size - in_left;
    state->out += state->out_size - out_left;
    state->in_size = in_left;
    state->out_size = out_left;
}

static bool begin_gzip(decoder *state) {
    return inflateInit2(&state->gzip, GZIP_WINDOW) == Z_OK;
}

static progress decode_gzip(decoder *state) {
    z_stream *stream = &state->gzip;
    stream->next_in = state->in;
    stream->avail_in = state->in_size;
    stream->next_out = state->out;
    stream->avail_out = state->out_size;
    int result = inflate(stream, Z_NO_FLUSH);
    advance(state, stream->avail_in, stream->avail_out);
    if (result == Z_STREAM_END) // Another member may follow.
        result = inflateReset(stream);
    return result == Z_OK || result == Z_BUF_ERROR ? GOING : DAMAGED;
}

static bool begin_xz(decoder *state) {
    return lzma_stream_decoder(&state->xz, 1 << WINDOW_BITS, LZMA_CONCATENATED) == LZMA_OK;
}

static progress decode_xz(decoder *state) {
    lzma_stream *stream = &state->xz;
    stream->next_in = state->in;
    stream->avail_in = state->in_size;
    stream->next_out = state->out;
    stream->avail_out = state->out_size;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    advance(state, stream->avail_in, stream->avail_out);
    if (result == LZMA_MEMLIMIT_ERROR)
        return TOO_LARGE;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? GOING : DAMAGED;
}

static bool begin_zstd(decoder *state) {
    return (state->zstd = ZSTD_createDStream());
}

static progress decode_zstd(decoder *state) {
    ZSTD_inBuffer in = {state->in, state->in_size};
    ZSTD_outBuffer out = {state->out, state->out_size};
    size_t result = ZSTD_decompressStream(state->zstd, &out, &in);
    advance(state, in.size - in.pos, out.size - out.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return TOO_LARGE;
    return ZSTD_isError(result) ? DAMAGED : GOING;
}

static void end_decoder(void *context) {
    decoder *state = context;
    inflateEnd(&state->gzip);
    lzma_end(&state->xz);
    ZSTD_freeDStream(state->zstd);
}

typedef struct {
    const char *name, *mark;
    bool (*begin)(decoder *state);
    progress (*decode)(decoder *state);
} compression;

static const compression COMPRESSIONS[] = {
    {"gzip", "\x1f\x8b", begin_gzip, decode_gzip},
    {"xz", "\xfd\x37zXZ", begin_xz, decode_xz},
    {"zstd", "\x28\xb5\x2f\xfd", begin_zstd, decode_zstd},
    {"zstd", "\x50\x2a\x4d\x18", begin_zstd, decode_zstd}, // pzstd begins with an empty frame.
};

static const compression *compression_of(const void *bytes, size_t size) {
    for (const compression *each = COMPRESSIONS; each < COMPRESSIONS + TS_COUNT(COMPRESSIONS);
         each++)
        if (size >= strlen(each->mark) && !memcmp(bytes, each->mark, strlen(each->mark)))
            return each;
    return NULL;
}

bool dump_is_compressed(const void *bytes, size_t size) {
    return compression_of(bytes, size);
}

// /tmp is often in memory, and a dump can be as large as the GPU's.
static const char *temporary_folder(void) {
    if (*(getenv("TMPDIR") ?: ""))
        return getenv("TMPDIR");
    return access("/var/tmp", W_OK) ? P_tmpdir : "/var/tmp";
}

static ts_error cannot_write(void) {
    return ts_errorf("Cannot unpack it in %s: %s. Set TMPDIR to a folder with room for it.",
                     temporary_folder(), strerror(errno));
}

ts_error dump_open_temporary(int *file) {
    char *path = (char *)ts_format("%s/tilescope-XXXXXX", temporary_folder());
    *file = mkostemp(path, O_CLOEXEC);
    return *file < 0 || unlink(path) ? cannot_write() : NULL;
}

static ts_error write_chunk(int output, const uint8_t *bytes, size_t size, uint64_t offset) {
    if (!size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1)))
        return NULL;
    for (ssize_t written; size; bytes += written, size -= written, offset += written)
        if ((written = pwrite(output, bytes, size, (off_t)offset)) < 0)
            return cannot_write();
    return NULL;
}

// Fills the decoder's output, unless the input ends first.
static ts_error decode_chunk(const compression *method, decoder *state, int input, uint8_t *buffer,
                             progress *result) {
    for (bool has_ended = false; state->out_size && *result == GOING;) {
        if (!state->in_size) {
            ssize_t size = read(input, buffer, CHUNK);
            if (size < 0)
                return ts_errorf("Cannot read it: %s.", strerror(errno));
            state->in = buffer;
            state->in_size = size;
            has_ended = !size;
        }
        size_t room = state->out_size;
        *result = method->decode(state);
        if (has_ended && room == state->out_size)
            break;
    }
    return *result == TOO_LARGE
               ? ts_errorf("It needs too much memory to unpack. Unpack it with %s first.",
                           method->name)
               : NULL;
}

static ts_error check_start(const compression *method, const uint8_t *bytes, size_t size) {
    if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return ts_errorf("It is compressed with %s, but does not begin with a GPU core dump. If it "
                         "is a report or an archive, unpack it first.",
                         method->name);
    return dump_check_header(bytes, size);
}

ts_error dump_unpack(int input, int output, const char **damage) {
    uint8_t *in = ts_alloc(ts_scratch, CHUNK, 1), *out = ts_alloc(ts_scratch, CHUNK, 1);
    ssize_t size = read(input, in, CHUNK);
    const compression *method = compression_of(in, TS_MAX(size, 0));
    if (!method)
        return ts_errorf("It has changed while it was being read. Try again.");
    decoder state = {in, .in_size = size};
    TS_ON_EXIT(end_decoder, &state);
    if (!method->begin(&state))
        ts_run_out_of_memory();
    progress result = GOING;
    uint64_t length = 0;
    do {
        state.out = out;
        state.out_size = CHUNK;
        TS_TRY(decode_chunk(method, &state, input, in, &result));
        TS_TRY(length ? NULL : check_start(method, out, CHUNK - state.out_size));
        TS_TRY(write_chunk(output, out, CHUNK - state.out_size, length));
        length += CHUNK - state.out_size;
    } while (!state.out_size && result == GOING);
    *damage = result == DAMAGED
                  ? ts_format("The dump's %s data are damaged, so any part of this may be wrong.",
                              method->name)
                  : NULL;
    return ftruncate(output, (off_t)length) ? cannot_write() : NULL;
}
