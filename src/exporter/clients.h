/*
 * The open connections, and how long each has taken. The HTTP library only drops one that is
 * silent, so a few that send a byte now and then could hold every place for ever.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"

enum client_phase {
	CLIENT_ASKING, /* its next request is not whole yet */
	CLIENT_RECEIVING,
	CLIENT_DROPPED,
};

struct client {
	const void *connection;
	int fd;
	enum client_phase phase;
	uint64_t since; /* in milliseconds: when that phase began */
};

struct clients {
	VEC(struct client)
	all; /* it has its room from the start, as the library's calls add to it */
	/* In milliseconds. Their time stands still while we are too busy to serve them. */
	uint64_t now, ticked_at;
	uint64_t patience; /* for one phase */
};

struct clients clients_new(struct arena *arena, unsigned most, unsigned patience_seconds);
void clients_add(struct clients *clients, const void *connection, int fd);
void clients_remove(struct clients *clients, const void *connection);
void clients_advance(struct clients *clients, const void *connection, enum client_phase phase);
/* Before each turn of the server. */
void clients_tick(struct clients *clients);
/* `timeout`, in milliseconds, or less if they need a turn sooner. */
int clients_timeout(const struct clients *clients, int timeout);
/* These shut sockets down, for the library to close. */
void clients_drop_late(struct clients *clients);
void clients_make_room(struct clients *clients);
