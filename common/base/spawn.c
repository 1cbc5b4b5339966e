#include "base/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

int ts_spawn(const char *const *words, ts_spawn_options options, pid_t *pid) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        bool is_input = stream == STDIN_FILENO;
        if (options.files[stream])
            posix_spawn_file_actions_addopen(&files, stream, options.files[stream],
                                             is_input ? O_RDONLY : O_WRONLY | O_CREAT, 0600);
        else if (options.pipe && !is_input)
            posix_spawn_file_actions_adddup2(&files, *options.pipe, stream);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    short flags = options.has_own_group ? POSIX_SPAWN_SETPGROUP : 0;
    if (options.blocked_signals) {
        flags |= POSIX_SPAWN_SETSIGMASK;
        posix_spawnattr_setsigmask(&attributes, options.blocked_signals);
    }
    posix_spawnattr_setflags(&attributes, flags);
    int error = posix_spawnp(pid, words[0], &files, &attributes, (char *const *)words,
                             options.environment ? (char *const *)options.environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}
