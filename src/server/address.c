#include "server/address.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOPBACK_NETWORK = 127,
};

static bool parse_port(const char *text, in_port_t *port)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 5 || text[digits] != '\0') {
        return false;
    }
    long number = strtol(text, NULL, 10);
    *port = htons((uint16_t)number);
    return number <= UINT16_MAX;
}

static bool parse_host(Address *address, const char *text, size_t length, in_port_t port)
{
    char host[INET6_ADDRSTRLEN];
    if (length == 0 || length >= sizeof host) {
        return false;
    }
    if (text[0] == '[' && text[length - 1] == ']') {
        snprintf(host, sizeof host, "%.*s", (int)length - 2, text + 1);
        address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
        return inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1;
    }
    snprintf(host, sizeof host, "%.*s", (int)length, text);
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
    bool is_localhost = strcmp(host, "localhost") == 0;
    return inet_pton(AF_INET, is_localhost ? "127.0.0.1" : host, &address->v4.sin_addr) == 1;
}

bool address_parse(Address *address, const char *text, Error *error)
{
    const char *colon = strrchr(text, ':');
    const char *host = colon == NULL ? "localhost" : text;
    size_t host_length = colon == NULL ? strlen(host) : (size_t)(colon - text);
    in_port_t port;
    if (parse_port(colon == NULL ? text : colon + 1, &port) &&
        parse_host(address, host, host_length, port)) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not an address to listen on", text);
    return error_hint(error, "write an IP address and a port, such as 127.0.0.1:7432 or "
                             "[::1]:7432, or off");
}

bool address_is_loopback(const Address *address)
{
    if (address->any.sa_family == AF_INET) {
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
    }
    const struct in6_addr *host = &address->v6.sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(host) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == LOOPBACK_NETWORK);
}

AddressText address_text(const Address *address)
{
    AddressText result;
    char host[INET6_ADDRSTRLEN] = "";
    if (address->any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
        snprintf(result.text, sizeof result.text, "%s:%u", host, ntohs(address->v4.sin_port));
    } else {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        snprintf(result.text, sizeof result.text, "[%s]:%u", host, ntohs(address->v6.sin6_port));
    }
    return result;
}
