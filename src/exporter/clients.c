#include "exporter/clients.h"

#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* In milliseconds. */
enum {
	GRACE = 1000, /* a client keeps its place for so long, so a crowd of good ones queues */
	TICK = 250,   /* between turns while there are clients; nothing wakes us for one in line */
	LONGEST_TICK = 2 * TICK
};

static uint64_t milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

struct clients clients_new(struct arena *arena, unsigned most, unsigned patience_seconds)
{
	size_t room = MIN(most, (unsigned)getdtablesize());

	return (struct clients){ .all.at = NEW_ARRAY(arena, struct client, room),
				 .all.room = room,
				 .patience = (uint64_t)patience_seconds * 1000 };
}

static bool is_full(const struct clients *clients)
{
	return clients->all.count == clients->all.room;
}

void clients_add(struct clients *clients, const void *connection, int fd)
{
	if (is_full(clients)) {
		shutdown(fd, SHUT_RDWR);
		return;
	}
	clients->all.at[clients->all.count++] =
		(struct client){ .connection = connection, .fd = fd, .since = clients->now };
}

static struct client *find(const struct clients *clients, const void *connection)
{
	EACH(client, clients->all)
		if (client->connection == connection)
			return client;
	return NULL;
}

void clients_remove(struct clients *clients, const void *connection)
{
	struct client *client = find(clients, connection);

	if (client)
		*client = clients->all.at[--clients->all.count];
}

void clients_advance(struct clients *clients, const void *connection, enum client_phase phase)
{
	struct client *client = find(clients, connection);

	if (!client || client->phase == CLIENT_DROPPED)
		return;
	client->phase = phase;
	client->since = clients->now;
}

void clients_tick(struct clients *clients)
{
	uint64_t now = milliseconds();

	clients->now += MIN(now - clients->ticked_at, LONGEST_TICK);
	clients->ticked_at = now;
}

int clients_timeout(const struct clients *clients, int timeout)
{
	return clients->all.count ? MIN(timeout, TICK) : timeout;
}

static void drop(struct client *client)
{
	shutdown(client->fd, SHUT_RDWR);
	client->phase = CLIENT_DROPPED;
}

void clients_drop_late(struct clients *clients)
{
	EACH(client, clients->all)
		if (client->phase != CLIENT_DROPPED &&
		    clients->now - client->since >= clients->patience)
			drop(client);
}

/* One that has not asked for anything loses less than one that has half of its page. */
static bool goes_before(const struct client *a, const struct client *b)
{
	if (a->phase != b->phase)
		return a->phase == CLIENT_ASKING;
	return a->since < b->since;
}

void clients_make_room(struct clients *clients)
{
	struct client *first = NULL;

	if (!is_full(clients))
		return;
	EACH(client, clients->all) {
		if (client->phase == CLIENT_DROPPED) /* its place is about to be free */
			return;
		if (clients->now - client->since >= GRACE && (!first || goes_before(client, first)))
			first = client;
	}
	if (first)
		drop(first);
}
