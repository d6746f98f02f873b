#include "profile/collector.h"

#include <assert.h>

#include "base/text.h"
#include "profile/annotation.h"
#include "profile/lookahead.h"
#include "profile/numbering.h"
#include "profile/threads.h"

/* A module's lack of names is worth a note from this share of the samples up. */
#define NOTABLE_SHARE 0.01
/* In bytes. Generated source may be one line. */
#define LONGEST_LISTED_LINE 1000

struct collector {
	struct arena *arena;
	struct symbols *symbols;
	struct lookahead *lookahead; /* may be NULL */
	struct thread_table *threads;
	struct profile profile;
	VEC(struct place) places; /* in step with the profile's */
	struct numbering place_numbers, stack_numbers, stack_counts, thread_counts;
	uint64_t without_callers; /* samples that came when there were too many stacks */
};

struct collector *collector_new(struct arena *arena)
{
	struct collector *c = NEW(arena, struct collector);
	struct numbering empty = { .parent = arena };

	*c = (struct collector){ .arena = arena,
				 .symbols = symbols_new(arena),
				 .place_numbers = empty,
				 .stack_numbers = empty,
				 .stack_counts = empty,
				 .thread_counts = empty };
	return c;
}

void collector_start(struct collector *c, struct machine *machine, const struct target *target,
		     bool reads_ahead)
{
	struct numbering processes = { .parent = c->arena };

	c->threads = thread_table_new(c->arena, or_else(machine->procfs, "/proc"), &c->profile);
	if (target_has_cpus(target))
		symbols_read_all_processes(c->symbols);
	if (reads_ahead)
		c->lookahead = lookahead_new(c->arena, c->symbols);
	EACH(thread, target->threads) {
		struct pair process = { .first = (uint32_t)thread->pid };

		thread_table_add(c->threads, thread);
		if (target->kind == TARGET_THREADS &&
		    numbering_get(&processes, process) == UNNUMBERED &&
		    symbols_read_process(c->symbols, thread->tid))
			numbering_put(&processes, process, 0);
	}
}

static void take_mapping(struct collector *c, const struct sideband *record)
{
	struct mapping_record mapping = { .pid = record->pid,
					  .time = record->time,
					  .start = record->start,
					  .length = record->length,
					  .file_offset = record->offset,
					  .path = record->name,
					  .major = record->major,
					  .minor = record->minor,
					  .inode = record->inode,
					  .generation = record->generation };

	if (record->build_id_size) {
		mapping.build_id = record->build_id;
		mapping.build_id_size = record->build_id_size;
	}
	symbols_map(c->symbols, &mapping);
}

static void take_sideband(void *context, const struct sideband *record)
{
	struct collector *c = context;
	struct task_record task = { .pid = record->pid,
				    .tid = record->tid,
				    .parent_pid = record->parent_pid,
				    .time = record->time };

	thread_table_update(c->threads, record);
	switch (record->change) {
	case TASK_FORKED:
		symbols_fork(c->symbols, &task);
		break;
	case TASK_EXITED:
		symbols_exit(c->symbols, &task);
		break;
	case TASK_EXECUTED:
		symbols_exec(c->symbols, record->pid, record->time);
		break;
	case TASK_MAPPED:
		take_mapping(c, record);
		break;
	case TASK_RENAMED:
		break;
	}
}

/* No process maps address 0, so that stands for all that cannot be known. */
static struct place place_of(struct collector *c, pid_t pid, struct code_address code)
{
	struct place place;

	if (code.mode == MODE_KERNEL)
		return symbols_kernel_place(c->symbols, code.address);
	place = symbols_place(c->symbols, pid, code.mode == MODE_USER ? code.address : 0);
	if (place.module->kind == MODULE_UNKNOWN)
		place.offset = 0;
	return place;
}

static uint32_t number_of_place(struct collector *c, struct place place)
{
	struct pair key = { .first = place.module->index, .second = place.offset };
	uint32_t number = numbering_get(&c->place_numbers, key);

	if (number == UNNUMBERED) {
		number = (uint32_t)c->places.count;
		numbering_put(&c->place_numbers, key, number);
		PUSH(c->arena, c->places, place);
	}
	return number;
}

/* UNNUMBERED if it is new, has a caller, and there is no room. */
static uint32_t number_of_stack(struct collector *c, struct profile_stack stack)
{
	struct pair key = { .first = (uint64_t)stack.caller << 32 | stack.place,
			    .second = (uintptr_t)stack.command };
	uint32_t number = numbering_get(&c->stack_numbers, key);

	if (number != UNNUMBERED)
		return number;
	if (stack.caller != NO_CALLER && c->profile.stacks.count >= MAX_STACKS)
		return UNNUMBERED;
	number = (uint32_t)c->profile.stacks.count;
	numbering_put(&c->stack_numbers, key, number);
	PUSH(c->arena, c->profile.stacks, stack);
	return number;
}

/*
 * Code without frame pointers makes the kernel follow whatever is in that register. The chain ends
 * at the first address that is no code. Returns how many places there are, the innermost first.
 */
static size_t find_places(struct collector *c, const struct sample *sample, uint32_t *places)
{
	size_t depth = 0;

	while (depth < sample->depth) {
		struct place place = place_of(c, sample->pid, sample->frames[depth]);

		if (depth && place.module->kind == MODULE_UNKNOWN)
			break;
		places[depth++] = number_of_place(c, place);
	}
	return depth;
}

static uint32_t stack_of(struct collector *c, const struct sample *sample, const char *command)
{
	struct profile_stack stack = { .caller = NO_CALLER, .command = command };
	uint32_t places[MAX_FRAMES];

	for (size_t depth = find_places(c, sample, places); depth--;) {
		stack.place = places[depth];
		stack.caller = number_of_stack(c, stack);
		if (stack.caller == UNNUMBERED) {
			c->without_callers++;
			return number_of_stack(c, (struct profile_stack){ .place = places[0],
									  .caller = NO_CALLER,
									  .command = command });
		}
	}
	return stack.caller;
}

static void add_to_counts(struct collector *c, struct numbering *numbers, profile_counts *counts,
			  struct profile_count count, uint64_t period)
{
	struct pair key = { .first = (uint64_t)count.origin << 32 | (uint32_t)count.stream.cgroup,
			    .second = (uint64_t)count.stream.group << 32 | count.stream.member };
	uint32_t number = numbering_get(numbers, key);
	struct sample_sum *sum;

	if (number == UNNUMBERED) {
		number = (uint32_t)counts->count;
		numbering_put(numbers, key, number);
		PUSH(c->arena, *counts, count);
	}
	sum = &counts->at[number].sum;
	sum->samples++;
	sum->periods += (double)period;
	sum->squares += (double)period * (double)period;
}

static void take_sample(void *context, struct stream stream, const struct sample *sample)
{
	struct collector *c = context;
	struct sampled_thread thread = thread_table_sample(c->threads, sample->pid, sample->tid);
	struct profile_count count = { .origin = thread.row, .stream = stream };

	add_to_counts(c, &c->thread_counts, &c->profile.by_thread, count, sample->period);
	count.origin = stack_of(c, sample, thread.name);
	add_to_counts(c, &c->stack_counts, &c->profile.by_stack, count, sample->period);
	if (c->lookahead)
		lookahead_add(c->lookahead,
			      c->places.at[c->profile.stacks.at[count.origin].place].module);
}

struct sample_sink collector_sink(struct collector *c)
{
	return (struct sample_sink){ .context = c, .sample = take_sample, .task = take_sideband };
}

static void name_places(struct collector *c)
{
	struct numbering functions = { .parent = c->arena };
	struct profile *profile = &c->profile;

	EACH(place, c->places) {
		const struct function *function = symbols_function(c->symbols, *place);
		struct pair key = { .first = (uintptr_t)function };
		uint32_t number = numbering_get(&functions, key);

		if (number == UNNUMBERED) {
			number = (uint32_t)profile->functions.count;
			numbering_put(&functions, key, number);
			PUSH(c->arena, profile->functions,
			     { .name = function->name,
			       .short_name = function->short_name,
			       .module = function->module->name,
			       .is_kernel = function->module->kind == MODULE_KERNEL });
		}
		PUSH(c->arena, profile->places, { .function = number });
	}
	profile_label_functions(c->arena, profile);
}

static void note_missing_names(struct collector *c, struct notes *notes)
{
	struct numbering numbers = { .parent = c->arena };
	VEC(double) samples = { 0 };

	EACH(count, c->profile.by_stack) {
		struct place place = c->places.at[c->profile.stacks.at[count->origin].place];
		const struct reason *reason = symbols_function(c->symbols, place)->unnamed;
		struct pair key = { .first = (uintptr_t)reason };
		double *sum;

		if (!reason)
			continue;
		if (numbering_get(&numbers, key) == UNNUMBERED) {
			numbering_put(&numbers, key, (uint32_t)samples.count);
			PUSH(c->arena, samples, 0);
		}
		assert(samples.at);
		sum = &samples.at[numbering_get(&numbers, key)];
		*sum += (double)count->sum.samples;
		if (*sum >= NOTABLE_SHARE * (double)c->profile.totals.taken)
			notes_add(notes, reason);
	}
}

struct profile *collector_finish(struct collector *c, const struct sampler *sampler,
				 struct notes *notes)
{
	c->profile.sampling = sampler_sampling(sampler);
	c->profile.totals = sampler_totals(sampler);
	symbols_refresh(c->symbols);
	name_places(c);
	note_missing_names(c, notes);
	if (thread_table_finish(c->threads))
		NOTE(notes, REASON_THREADS_MERGED, .number = MAX_THREAD_ROWS);
	if (c->without_callers)
		NOTE(notes, REASON_CALLERS_DROPPED, .number = (double)c->without_callers);
	return &c->profile;
}

static void add_lines(struct collector *c, size_t place)
{
	if (!c->profile.places.at[place].frames.count)
		c->profile.places.at[place].frames =
			symbols_frames(c->symbols, c->arena, c->places.at[place]);
}

void collector_add_all_lines(struct collector *c)
{
	for (size_t place = 0; place < c->places.count; place++)
		add_lines(c, place);
}

/* Source files, each read once. */
struct source_files {
	struct arena *arena;
	struct map by_path;
};

/* NULL if it cannot be read. */
static const char *text_of_line(struct collector *c, struct source_files *files,
				const struct module *module, const char *file, unsigned line)
{
	strings *lines = map_get(&files->by_path, file);

	if (!lines) {
		lines = NEW(files->arena, strings);
		*lines = symbols_source(c->symbols, files->arena, module, file);
		map_put(files->arena, &files->by_path, file, lines);
	}
	return line && line <= lines->count ? lines->at[line - 1] : NULL;
}

void collector_add_source(struct collector *c, size_t function)
{
	struct source_files files = { .arena = arena_child(c->arena) };

	for (size_t i = 0; i < c->places.count; i++) {
		struct profile_place *place = &c->profile.places.at[i];
		const struct source_frame *frame;
		const char *text;

		if (place->function != function)
			continue;
		add_lines(c, i);
		frame = &place->frames.at[0];
		if (!frame->file)
			continue;
		text = text_of_line(c, &files, c->places.at[i].module, frame->file, frame->line);
		if (text)
			place->text = text_trim(c->arena, text, strlen(text));
	}
	arena_free(files.arena);
}

static void add_listing(struct collector *c, const struct profile_table *table, size_t row)
{
	size_t index = (size_t)(table->rows[row].function - c->profile.functions.at), place = 0;
	struct profile_function *function = &c->profile.functions.at[index];
	struct source_files files = { .arena = arena_child(c->arena) };
	struct annotation annotation = annotation_of(files.arena, table, row);

	while (c->profile.places.at[place].function != index)
		place++;
	EACH(line, annotation.lines) {
		struct source_line wanted = line->source;
		const char *text = text_of_line(c, &files, c->places.at[place].module, wanted.file,
						wanted.line);

		if (!text || wanted.text)
			continue;
		wanted.text = arena_text(c->arena, text, strnlen(text, LONGEST_LISTED_LINE));
		PUSH(c->arena, function->source, wanted);
	}
	arena_free(files.arena);
}

void collector_add_listings(struct collector *c, const struct profile_table *table)
{
	size_t rows = annotated_rows(table);

	collector_add_all_lines(c);
	for (size_t row = 0; row < rows; row++)
		add_listing(c, table, row);
}
