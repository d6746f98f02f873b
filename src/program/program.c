#include "program/program.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/compiled.h"
#include "config.h"

#define HEAP_PAD (1 << 20)

void program_say(struct program *program, const char *label, const char *text)
{
	struct out *out = program->messages;

	/* A reader that kept us waiting may be back, and should learn why the output broke off. */
	if (out->failure == ETIMEDOUT) {
		out->failure = 0;
		out->used = 0;
		out_char(out, '\n');
	}
	if (isatty(STDERR_FILENO)) {
		out_paragraphs(
			program->arena, out,
			arena_printf(program->arena, "%s: %s%s", program->name, label, text));
	} else { /* one line, for grep and for logs */
		out_printf(out, "%s: %s", program->name, label);
		out_lines(out, text);
	}
	out_flush(out);
}

void program_warn_all(struct program *program, strings *warnings)
{
	EACH(warning, *warnings)
		program_say(program, "warning: ", *warning);
	warnings->count = 0;
}

int program_fail(struct program *program, const struct error *error)
{
	static const int statuses[] = { [ERROR_FAILED] = STATUS_FAILED,
					[ERROR_USAGE] = STATUS_USAGE,
					[ERROR_INVALID] = STATUS_INVALID,
					[ERROR_UNKNOWN_METRIC] = STATUS_UNKNOWN_METRIC };

	out_flush(program->out);
	program_say(program, "", error->message);
	return statuses[error->kind];
}

static void describe_tables(struct program *program, enum origin origin, const char *title)
{
	size_t events = 0, metrics = 0;
	strings archs = { 0 }, models = { 0 };

	for (const struct compiled_table *t = compiled_tables;
	     t < compiled_tables + compiled_table_count; t++) {
		if ((t->layer ? ORIGIN_CATALOG : ORIGIN_BUILTIN) != origin)
			continue;
		events += t->start[KIND_EVENT + 1] - t->start[KIND_EVENT];
		metrics += t->start[KIND_METRIC + 1] - t->start[KIND_METRIC];
		if (t->scope == SCOPE_MODEL)
			PUSH(program->arena, models, file_name(compiled_strings + t->folder));
		if (t->scope != SCOPE_COMMON && compiled_strings[t->arch])
			strings_add_once(program->arena, &archs, compiled_strings + t->arch);
	}
	if (!events) {
		out_printf(program->out, "%s: none\n", title);
		return;
	}
	out_printf(program->out, "%s: %zu models (%s), %zu events, %zu metrics\n", title,
		   models.count, text_join(program->arena, archs, ", "), events, metrics);
	out_paragraph(program->out, "  ", 2, text_join(program->arena, models, " "));
}

void program_version(struct program *program)
{
	out_printf(program->out, "%s " HWMETRIC_VERSION "\n", program->name);
	describe_tables(program, ORIGIN_BUILTIN, "built-in tables");
	describe_tables(program, ORIGIN_CATALOG, "catalog");
	out_printf(program->out, "BPF: %s\n", HWMETRIC_HAS_BPF ? "yes" : "no");
}

/* A short run would otherwise move the heap's end a dozen times, both ways. */
static void pad_heap(void)
{
#ifdef M_TOP_PAD
	mallopt(M_TOP_PAD, HEAP_PAD);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_PAD);
	mallopt(M_MMAP_THRESHOLD, HEAP_PAD);
#endif
}

static int run_body(struct program *program, int (*body)(struct program *, int, char **), int argc,
		    char **argv)
{
	struct error error;
	int status;

	pad_heap();
	program->out = output_to_fd(program->arena, STDOUT_FILENO, false);
	program->messages = output_to_fd(program->arena, STDERR_FILENO, true);
	json_allocate_from_arenas();
	status = body(program, argc, argv);
	out_flush(program->messages);
	if (!output_finish(program->out, "standard output", &error) && !status)
		return program_fail(program, &error);
	return status;
}

int program_main(const char *name, int (*body)(struct program *, int, char **), int argc,
		 char **argv)
{
	jmp_buf guard;
	struct arena *const arena = arena_new(&guard);
	int status;

	if (!arena) {
		dprintf(STDERR_FILENO, "%s: out of memory\n", name);
		return STATUS_FAILED;
	}
	if (setjmp(guard)) {
		arena_free(arena); /* which leaves a full screen, where the message would be lost */
		dprintf(STDERR_FILENO, "%s: out of memory\n", name);
		return STATUS_FAILED;
	}
	status = run_body(&(struct program){ .name = name, .arena = arena }, body, argc, argv);
	arena_free(arena);
	return status;
}

bool colour_is_unwanted(void)
{
	const char *setting = getenv("NO_COLOR");

	return setting && *setting;
}
