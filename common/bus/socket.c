#include "bus/socket.h"

enum {
    QUEUE_MESSAGES = 10000, /* for each peer, at each end */
    KEEPALIVE_SECONDS = 10,
};

zsock_t *socket_new(int type)
{
    static bool configured;
    if (!configured) {
        zsys_handler_set(NULL);  /* else CZMQ takes over SIGTERM */
        zsys_set_max_sockets(0); /* as many as the system allows */
        zsys_set_logstream(stderr);
        configured = true;
    }
    zsock_t *socket = zsock_new(type);
    REQUIRE(socket);
    zsock_set_sndhwm(socket, QUEUE_MESSAGES);
    zsock_set_rcvhwm(socket, QUEUE_MESSAGES);
    zsock_set_tcp_keepalive(socket, 1);
    zsock_set_tcp_keepalive_idle(socket, KEEPALIVE_SECONDS);
    zsock_set_tcp_keepalive_intvl(socket, KEEPALIVE_SECONDS / 2);
    zsock_set_tcp_keepalive_cnt(socket, 3);
    return socket;
}

void socket_send(zsock_t *socket, const struct bytes *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int flags = ZMQ_DONTWAIT | (i + 1 < count ? ZMQ_SNDMORE : 0);
        while (zmq_send(zsock_resolve(socket), frames[i].length ? frames[i].data : "",
                        frames[i].length, flags) < 0 &&
               errno == EINTR)
            continue;
    }
}

zmsg_t *socket_receive(zsock_t *socket)
{
    return zsock_events(socket) & ZMQ_POLLIN ? zmsg_recv(socket) : NULL;
}

size_t socket_frames(zmsg_t *message, struct bytes *frames, size_t most)
{
    size_t count = 0;
    for (zframe_t *frame = zmsg_first(message); frame && count < most; frame = zmsg_next(message))
        frames[count++] = (struct bytes){(const char *)zframe_data(frame), zframe_size(frame)};
    return zmsg_size(message);
}
