/* The files that a command reads, so that it writes over none of them. */
#pragma once

#include "catalog/catalog.h"
#include "program/destination.h"

struct input {
	const char *path;
	const char *title; /* such as "the recording a.hwm" */
	bool is_argument;  /* of the workload, which may name no file at all */
};

struct inputs {
	struct arena *arena;
	VEC(struct input) files;
};

/* `role` is what the file is to the user, such as "the recording". */
void inputs_add(struct inputs *inputs, const char *role, const char *path);
/* The drop-ins of `catalog`, which was opened with `events_path`. */
void inputs_add_tables(struct inputs *inputs, const struct catalog *catalog,
		       const char *events_path);
/* A workload's program and its standard input. */
void inputs_add_workload(struct inputs *inputs, const char *command);
/* The files that a workload's arguments name, unless they are empty or hold an earlier result. */
void inputs_add_arguments(struct inputs *inputs, char *const *arguments);

/* Fails if `path` is one of the inputs, under any name. */
bool inputs_check(const struct inputs *inputs, const char *path, struct error *error);
/* Unlike is_recording(), this does not open a FIFO, which would wait for a writer. */
bool holds_recording(const char *path);
/* Fails if `path` holds a recording. Only another recording may replace one. */
bool check_is_no_recording(const char *path, struct error *error);
/* Both checks, then destination_open(): for any result that is no recording. */
bool open_result_file(struct destination *destination, const struct inputs *inputs,
		      const char *path, bool append, struct error *error);
