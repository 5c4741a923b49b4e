/* address.h - hosts and ports as people write them, and their look-up in DNS. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"
#include "base/list.h"

struct address {
    const char *host; /* a name or a numeric address, without brackets */
    int port;
};

struct addresses {
    LIST_OF(struct address);
};

/* "host:port" or "[v6]:port". The port may be left out if `default_port` is not negative. */
MUST_USE bool address_parse(struct arena *arena, const char *text, int default_port,
                            struct address *out, struct error *err);
char *address_format(struct arena *arena, struct address address);

/* These know numeric addresses only. */
bool address_is_numeric(struct address address);
bool address_is_loopback(struct address address);
bool address_is_wildcard(struct address address);
MUST_USE bool address_to_socket(struct address address, struct sockaddr_storage *out,
                                socklen_t *length);

/* Appends the host's numeric addresses, with its port. Blocks. */
MUST_USE bool address_resolve(struct arena *arena, struct address address, struct addresses *out,
                              struct error *err);

/* The first address of this machine that is not loopback or link-local, IPv4 first; or NULL. */
const char *address_of_this_machine(struct arena *arena);
