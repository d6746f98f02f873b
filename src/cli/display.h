/* Where results go and in what format: the options and the printing that stat and report share. */
#pragma once

#include "cli/ranking.h"
#include "measure/measure.h"
#include "program/destination.h"
#include "program/inputs.h"
#include "program/options.h"
#include "render/render.h"
#include "result/precision.h"

#define NOT_GIVEN UINT32_MAX

struct display {
	struct program *program;
	struct render_options render;
	struct ranking ranking; /* a command that takes it adds its options */
	const char *path, *format;
	unsigned log_fd, verbosity;
	bool has_perf_layout; /* the command can print as perf does */
	bool percore_on_threads;
	bool json, append, quiet, summary, big_numbers, big_numbers_given;

	struct destination output;
	struct renderer *renderer;
	struct machine *machine; /* the one that was measured */
	struct arena *scratch;	 /* for the block in hand; NULL until one is by CPU */
	bool is_announced;
};

#define PERCORE_OPTION(display)                                                               \
	{                                                                                     \
		"percore-show-thread", 0, OPTION_FLAG, &(display)->percore_on_threads, NULL,  \
			"under -A, give each CPU its core's sum of the events with 'percore'" \
	}

void display_add_options(struct display *display, struct program *program, option_list *options);
/* Settle the format. */
bool display_check(struct display *display, struct error *error);
/* Open the output, which is `fd` unless an option says otherwise. */
bool display_open(struct display *display, int fd, const struct inputs *inputs,
		  struct error *error);
void display_start(struct display *display, const struct graph *graph);
/* A run that prints nothing until it is stopped says so on a terminal, or it would seem to hang. */
void display_announce(struct display *display, const struct measure_request *request);
bool display_show(struct display *display, const struct results *results, struct error *error);
/* On a terminal, a line that the next output overwrites. `total` may be 0 for unknown. */
void display_progress(struct program *program, const char *what, unsigned done, unsigned total);
void display_precision(struct program *program, unsigned runs, struct precision precision);
void display_end_progress(struct program *program);
