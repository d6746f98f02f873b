#include "exporter/server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.h"
#include "exporter/clients.h"

enum {
	BACKLOG = 128,
	MEMORY_PER_CONNECTION = 16384
};

struct server {
	struct arena *arena;
	struct MHD_Daemon *daemon;
	struct MHD_Response *page, *pointer;
	int listener;
	bool has_closed; /* in the last turn; if it was full, it listens again only in the next */
	struct clients clients;
};

static int socket_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void opened_or_closed(void *context, struct MHD_Connection *connection, void **state,
			     enum MHD_ConnectionNotificationCode what)
{
	struct server *server = context;

	(void)state;
	if (what == MHD_CONNECTION_NOTIFY_STARTED) {
		clients_add(&server->clients, connection, socket_of(connection));
	} else {
		clients_remove(&server->clients, connection);
		server->has_closed = true;
	}
}

static void answered(void *context, struct MHD_Connection *connection, void **state,
		     enum MHD_RequestTerminationCode how)
{
	struct server *server = context;

	(void)state, (void)how;
	clients_advance(&server->clients, connection, CLIENT_ASKING);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	struct server *server = context;
	bool reads = same(method, MHD_HTTP_METHOD_GET) || same(method, MHD_HTTP_METHOD_HEAD);

	(void)version, (void)upload;
	if (!reads)
		return MHD_queue_response(connection, MHD_HTTP_METHOD_NOT_ALLOWED, server->pointer);
	if (!*state) { /* answering before the request's end would close the connection */
		*state = context;
		return MHD_YES;
	}
	if (*upload_size)
		return MHD_NO;
	clients_advance(&server->clients, connection, CLIENT_RECEIVING);
	if (same(url, "/metrics"))
		return MHD_queue_response(connection, MHD_HTTP_OK, server->page);
	return MHD_queue_response(connection, same(url, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
				  server->pointer);
}

static void replace(struct server *server, struct MHD_Response **response, const char *text)
{
	struct MHD_Response *fresh =
		MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);

	if (!fresh)
		arena_fail(server->arena);
	MHD_add_response_header(fresh, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	if (*response)
		MHD_destroy_response(*response);
	*response = fresh;
}

static void stop(void *state)
{
	struct server *server = state;

	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	if (server->page)
		MHD_destroy_response(server->page);
	if (server->pointer)
		MHD_destroy_response(server->pointer);
}

static int listen_on(struct arena *arena, const char *address, struct error *error)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	strings host = { 0 };
	struct addrinfo *found;
	uint64_t number;
	int fd;

	if (colon)
		host = text_split(arena, arena_text(arena, address, (size_t)(colon - address)),
				  "[]");
	if (!parse_u64(port, &number) || number > UINT16_MAX ||
	    getaddrinfo(host.count ? host.at[0] : "127.0.0.1", port, &hints, &found)) {
		error_set(error, ERROR_USAGE, "--listen takes HOST:PORT or PORT, not '%s'",
			  address);
		return -1;
	}
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, BACKLOG)) {
		error_set(error, ERROR_FAILED, "cannot listen on %s: %m", address);
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	freeaddrinfo(found);
	return fd;
}

struct server *server_start(struct arena *arena, const char *address, struct server_limits limits,
			    struct error *error)
{
	struct server *server = NEW(arena, struct server);
	int fd;

	server->arena = arena;
	arena_defer(arena, stop, server);
	replace(server, &server->page, "");
	replace(server, &server->pointer, "hwmetric-exporter serves GET /metrics\n");
	fd = listen_on(arena, address, error);
	if (fd < 0)
		return NULL;
	server->listener = fd;
	server->clients = clients_new(arena, limits.connections, limits.idle_seconds);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_CONNECTION_LIMIT, limits.connections, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		(size_t)MEMORY_PER_CONNECTION, MHD_OPTION_NOTIFY_CONNECTION, opened_or_closed,
		server, MHD_OPTION_NOTIFY_COMPLETED, answered, server, MHD_OPTION_END);
	if (server->daemon)
		return server;
	error_set(error, ERROR_FAILED, "cannot serve on %s", address);
	return NULL;
}

unsigned server_port(const struct server *server)
{
	return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void server_publish(struct server *server, const char *page)
{
	replace(server, &server->page, page);
}

int server_wait_fd(const struct server *server, int *timeout)
{
	MHD_UNSIGNED_LONG_LONG wanted;

	if (MHD_get_timeout(server->daemon, &wanted) == MHD_YES && wanted < (unsigned)*timeout)
		*timeout = (int)wanted;
	*timeout = server->has_closed ? 0 : clients_timeout(&server->clients, *timeout);
	return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static bool has_client_in_line(const struct server *server)
{
	return poll(&(struct pollfd){ .fd = server->listener, .events = POLLIN }, 1, 0) > 0;
}

/* What has come is read first: a client is not to blame if we were busy. */
void server_work(struct server *server)
{
	server->has_closed = false;
	clients_tick(&server->clients);
	MHD_run(server->daemon);
	clients_drop_late(&server->clients);
	if (has_client_in_line(server))
		clients_make_room(&server->clients);
}
