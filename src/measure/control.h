/* The --control channel, on which another program turns counting on and off. */
#pragma once

#include "measure/measure.h"

struct control {
	int fd, ack_fd; /* -1 for none */
	char line[64];
	size_t used;
	bool stop;
};

/* `spec` may be NULL. */
bool control_open(struct arena *arena, const char *spec, struct control *control,
		  struct error *error);
/* Read from the channel, which is ready, and carry out each whole command. */
void control_serve(struct control *control, struct measurement *m);
