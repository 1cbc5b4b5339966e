#include "agent/supervisor.h"

#include "agent/contexts.h"
#include "agent/debugger.h"
#include "agent/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int connection = -1;

static bool receive(void *into, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(connection, (char *)into + done, size - done, 0));
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

// The name is abstract, so once the supervisor has gone, any user could take it.
static bool is_own_user(void) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

bool agent_join_supervisor(const char *name, char *path, size_t size) {
    struct sockaddr_un address = {AF_UNIX};
    size_t length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    socklen_t used = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return !TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, used)) &&
           is_own_user() && receive(path, size) && !path[size - 1];
}

void agent_leave_supervisor(void) {
    if (connection >= 0)
        close(connection);
    connection = -1;
}

static bool make_write(const ts_agent_write *write) {
    void *bytes = agent_allocate(write->size, 1);
    bool has_come = receive(bytes, write->size);
    agent_context *context = agent_context_on((int)write->device);
    if (has_come && !(context && agent_copy_to_device(context, write->address, bytes, write->size)))
        agent_tell_user("The gates of a module could not be armed, so NaNs in it may be missed.");
    free(bytes);
    return has_come;
}

bool agent_call_supervisor(void) {
    if (TEMP_FAILURE_RETRY(send(connection, "?", 1, MSG_NOSIGNAL)) != 1)
        return false;
    for (ts_agent_write write; receive(&write, sizeof write);)
        if (!write.size)
            return true;
        else if (!make_write(&write))
            break;
    return false;
}
