#include "console/keyboard.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { SEQUENCE_MILLISECONDS = 50, LEAVING_MICROSECONDS = 500000, NO_BYTE = -1 };

static struct caught {
    int number;
    console_input meaning;
    bool is_owed; // To the debugger.
    struct sigaction debuggers;
} signals[] = {{SIGWINCH, CONSOLE_RESIZED},
               {SIGINT, CONSOLE_INTERRUPTED},
               {SIGTSTP, CONSOLE_SUSPENDED},
               {SIGTERM, CONSOLE_ENDED},
               {SIGHUP, CONSOLE_ENDED}};

static struct {
    // A signal may reach any of the debugger's threads, so it is passed on through a pipe.
    int signal_pipe[2];
    int byte_ahead;
    bool is_catching;
} keyboard = {.byte_ahead = NO_BYTE};

ts_error console_open_keyboard(void) {
    keyboard.byte_ahead = NO_BYTE;
    return pipe2(keyboard.signal_pipe, O_CLOEXEC | O_NONBLOCK)
               ? ts_errorf("The console cannot open a pipe: %s.", strerror(errno))
               : NULL;
}

void console_close_keyboard(void) {
    console_release_signals();
    close(keyboard.signal_pipe[0]);
    close(keyboard.signal_pipe[1]);
}

static void pass_on(int number) {
    int earlier = errno;
    (void)!write(keyboard.signal_pipe[1], &(char){(char)number}, 1);
    errno = earlier;
}

void console_catch_signals(void) {
    const struct sigaction ours = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
    for (size_t index = 0; !keyboard.is_catching && index < TS_COUNT(signals); index++)
        sigaction(signals[index].number, &ours, &signals[index].debuggers);
    keyboard.is_catching = true;
}

static void *send_later(void *caught) {
    usleep(LEAVING_MICROSECONDS);
    kill(getpid(), ((const struct caught *)caught)->number);
    return NULL;
}

// While GDB is inside a command of Python's, it takes SIGTERM for a mere Ctrl-C.
static void hand_over(struct caught *caught) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); // The new thread must take no signals.
    pthread_t thread;
    if (caught->number == SIGTERM && !pthread_create(&thread, NULL, send_later, caught))
        pthread_detach(thread);
    else
        raise(caught->number);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void console_release_signals(void) {
    for (struct caught *each = signals; keyboard.is_catching && each < signals + TS_COUNT(signals);
         each++) {
        sigaction(each->number, &each->debuggers, NULL);
        if (each->is_owed)
            hand_over(each);
        each->is_owed = false;
    }
    keyboard.is_catching = false;
}

static console_input meaning_of(int number) {
    struct caught *caught = signals;
    while (caught->number != number)
        caught++;
    caught->is_owed = caught->meaning == CONSOLE_RESIZED || caught->meaning == CONSOLE_ENDED;
    return caught->meaning;
}

// One at a time, which leaves what was typed ahead to whoever reads next.
static console_input read_byte(char *byte) {
    if (keyboard.byte_ahead != NO_BYTE) {
        *byte = (char)keyboard.byte_ahead;
        keyboard.byte_ahead = NO_BYTE;
        return CONSOLE_CHARACTER;
    }
    for (;;) {
        struct pollfd sources[] = {{keyboard.signal_pipe[0], POLLIN}, {STDIN_FILENO, POLLIN}};
        poll(sources, TS_COUNT(sources), -1);
        if (read(keyboard.signal_pipe[0], byte, 1) == 1)
            return meaning_of(*byte);
        if (!sources[1].revents)
            continue;
        ssize_t count = read(STDIN_FILENO, byte, 1);
        if (count >= 0 || (errno != EINTR && errno != EAGAIN))
            return count == 1 ? CONSOLE_CHARACTER : CONSOLE_ENDED;
    }
}

console_input console_read(wchar_t *character) {
    for (mbstate_t state = {0};;) {
        char byte;
        console_input input = read_byte(&byte);
        if (input != CONSOLE_CHARACTER)
            return input;
        size_t length = mbrtowc(character, &byte, 1, &state);
        if (length <= 1)
            return CONSOLE_CHARACTER;
        if (length == (size_t)-1)
            state = (mbstate_t){0};
    }
}

bool console_sequence_follows(void) {
    unsigned char byte;
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, SEQUENCE_MILLISECONDS) == 1 &&
        read(STDIN_FILENO, &byte, 1) == 1)
        keyboard.byte_ahead = byte;
    return keyboard.byte_ahead == '[' || keyboard.byte_ahead == 'O';
}
