/* What top shows, measured again and again: a table of one kind of row, and the machine above it.
 */
#pragma once

#include "top/row.h"

#define USUAL_SEATS 256

struct board_request {
	/* Its selection and tables. Its kind of bucket is that of the rows, unless they are
	 * cgroups. */
	struct measure_request measure;
	bool by_cgroup;
	pid_list only; /* these processes; empty for all */
	size_t seats;
	uint64_t interval;
	bool with_machine;
};

/* One refresh. */
struct top_sheet {
	const struct results *results; /* with a bucket for each row */
	top_rows rows;
	const struct results *machine; /* may be NULL */
	size_t cpus;
	uint64_t stretch;   /* that it covers */
	bool has_all_tasks; /* the rows are tasks, and none is left out */
};

struct board;

/* It is closed with `arena`. Counters are opened only by a refresh, on what has run until then. */
struct board *board_open(struct arena *arena, const struct board_request *request,
			 struct error *error);
struct setup board_setup(const struct board *board);
/* As measure_wait(). */
bool board_wait(struct board *board, uint64_t deadline, struct pollfd *fds, size_t count,
		struct error *error);
/* Borrowed until the next refresh. */
const struct top_sheet *board_refresh(struct board *board);
/* The request to measure one row by itself. Its selection is the board's request's. */
struct measure_request board_request_for(struct arena *arena, const struct board *board,
					 const struct top_row *row);
