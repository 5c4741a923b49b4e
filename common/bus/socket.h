/* socket.h - what the bus's two kinds of socket share. Private to this library. */
#pragma once

#include <czmq.h>

#include "base/bytes.h"

/* With bounded queues and TCP keep-alive. */
zsock_t *socket_new(int type);

/* Never waits: a full queue drops the message. */
void socket_send(zsock_t *socket, const struct bytes *frames, size_t count);
/* NULL when nothing has come. Only then does the socket's descriptor signal the next message. */
zmsg_t *socket_receive(zsock_t *socket);
/* Points at up to `most` frames, and returns how many the message has. */
size_t socket_frames(zmsg_t *message, struct bytes *frames, size_t most);
