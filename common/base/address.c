#include "base/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

#include "base/text.h"

bool address_parse(struct arena *arena, const char *text, int default_port, struct address *out,
                   struct error *err)
{
    static const char host_letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:";
    bool bracketed = text[0] == '[';
    size_t length = strcspn(text + bracketed, bracketed ? "]" : ":");
    const char *rest = text + bracketed + length;
    out->host = arena_strndup(arena, text + bracketed, length);
    if (!length || strspn(out->host, host_letters) != length || (bracketed && *rest++ != ']'))
        return error_set(err, ERROR_INVALID, "expected HOST:PORT");

    int64_t port = default_port;
    if ((*rest && (*rest != ':' || !text_to_int(rest + 1, &port))) || port < 0 || port > UINT16_MAX)
        return error_set(err, ERROR_INVALID, "expected HOST:PORT, with a port up to 65535");
    out->port = (int)port;
    return true;
}

char *address_format(struct arena *arena, struct address address)
{
    return arena_printf(arena, strchr(address.host, ':') ? "[%s]:%d" : "%s:%d", address.host,
                        address.port);
}

bool address_is_loopback(struct address address)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, address.host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, address.host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

bool address_is_wildcard(struct address address)
{
    return text_equal(address.host, "0.0.0.0") || text_equal(address.host, "::");
}

bool address_to_socket(struct address address, struct sockaddr_storage *out, socklen_t *length)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons((uint16_t)address.port)};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = v4.sin_port};
    bool is_v4 = inet_pton(AF_INET, address.host, &v4.sin_addr) == 1;
    *length = is_v4 ? sizeof v4 : sizeof v6;
    if (!is_v4 && inet_pton(AF_INET6, address.host, &v6.sin6_addr) != 1)
        return false;
    memcpy(out, is_v4 ? (void *)&v4 : (void *)&v6, *length);
    return true;
}

bool address_is_numeric(struct address address)
{
    return address_to_socket(address, &(struct sockaddr_storage){0}, &(socklen_t){0});
}

static const char *numeric_host(struct arena *arena, const struct sockaddr *socket_address)
{
    char host[NI_MAXHOST];
    socklen_t length = socket_address->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                            : sizeof(struct sockaddr_in6);
    if (getnameinfo(socket_address, length, host, sizeof host, NULL, 0, NI_NUMERICHOST) != 0)
        return NULL;
    return arena_strdup(arena, host);
}

bool address_resolve(struct arena *arena, struct address address, struct addresses *out,
                     struct error *err)
{
    struct addrinfo *found = NULL;
    int code =
        getaddrinfo(address.host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0)
        return error_set(err, ERROR_RETRY, "look up %s: %s", address.host, gai_strerror(code));
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        const char *host = numeric_host(arena, each->ai_addr);
        if (host)
            LIST_PUSH(arena, *out, (struct address){host, address.port});
    }
    freeaddrinfo(found);
    return true;
}

static const char *first_routable(struct arena *arena, const struct ifaddrs *interface, int family)
{
    for (; interface; interface = interface->ifa_next) {
        if (!interface->ifa_addr || interface->ifa_addr->sa_family != family)
            continue;
        const char *host = numeric_host(arena, interface->ifa_addr);
        if (host && !address_is_loopback((struct address){host, 0}) &&
            !text_starts_with(host, "169.254.") && !text_starts_with(host, "fe80:"))
            return host;
    }
    return NULL;
}

const char *address_of_this_machine(struct arena *arena)
{
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0)
        return NULL;
    const char *host = first_routable(arena, interfaces, AF_INET);
    if (!host)
        host = first_routable(arena, interfaces, AF_INET6);
    freeifaddrs(interfaces);
    return host;
}
