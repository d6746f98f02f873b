#include <pthread.h>
#include <stdlib.h>

#include "lib/api.h"

struct hwmetric {
	jmp_buf guard;
	struct arena *arena;
	struct process_mark process;
	pthread_t owner;
	struct measurement *m;
	struct text_cache texts;
	struct hwmetric_value *values;
	int count;
	note_list notes;
};

static int read_values(struct hwmetric *h)
{
	const struct results *results;

	measure_read(h->m);
	results = measure_total(h->m);
	api_fill_values(&h->texts, results, 0, h->values);
	api_update_notes(&h->texts, results->notes, &h->notes);
	return h->count;
}

static bool open_handle(struct hwmetric *h, const struct hwmetric_options *options,
			struct error *error)
{
	if (setjmp(h->guard))
		return FAIL(error, ERROR_FAILED, OUT_OF_MEMORY);
	if (!process_mark_set(h->arena, &h->process, error))
		return false;
	h->owner = pthread_self();
	h->texts.arena = h->arena;
	h->m = api_measure(h->arena, options, error);
	if (!h->m)
		return false;
	h->count = (int)api_value_count(measure_setup(h->m).graph);
	h->values = NEW_ARRAY(h->arena, struct hwmetric_value, (size_t)h->count);
	read_values(h);
	return true;
}

struct hwmetric *hwmetric_open(const struct hwmetric_options *options, struct hwmetric_error *error)
{
	struct hwmetric *h = calloc(1, sizeof(*h));
	struct error cause = { .kind = ERROR_FAILED, .message = OUT_OF_MEMORY };

	if (h)
		h->arena = arena_new(&h->guard);
	if (h && h->arena && open_handle(h, options, &cause))
		return h;
	hwmetric_close(h);
	api_fail(error, "%s", cause.message);
	return NULL;
}

static int guarded(struct hwmetric *h, int (*step)(struct hwmetric *), struct hwmetric_error *error)
{
	if (!h)
		return api_fail(error, "the handle is NULL");
	if (is_forked_child(h->process))
		return api_fail(error, IN_FORKED_CHILD);
	if (!pthread_equal(h->owner, pthread_self()))
		return api_fail(error, "a handle can be used only on the thread that opened it");
	if (setjmp(h->guard))
		return api_fail(error, OUT_OF_MEMORY);
	return step(h);
}

static int start(struct hwmetric *h)
{
	measure_restart(h->m);
	measure_enable(h->m, true);
	return 0;
}

static int stop(struct hwmetric *h)
{
	measure_enable(h->m, false);
	return 0;
}

int hwmetric_start(struct hwmetric *handle, struct hwmetric_error *error)
{
	return guarded(handle, start, error);
}

int hwmetric_stop(struct hwmetric *handle, struct hwmetric_error *error)
{
	return guarded(handle, stop, error);
}

int hwmetric_read(struct hwmetric *handle, struct hwmetric_error *error)
{
	return guarded(handle, read_values, error);
}

const struct hwmetric_value *hwmetric_get(const struct hwmetric *handle, int index)
{
	if (!handle || index < 0 || index >= handle->count)
		return NULL;
	return &handle->values[index];
}

const struct hwmetric_note *hwmetric_get_note(const struct hwmetric *handle, int index)
{
	if (!handle || index < 0 || (size_t)index >= handle->notes.count)
		return NULL;
	return &handle->notes.at[index];
}

void hwmetric_close(struct hwmetric *handle)
{
	if (!handle || is_forked_child(handle->process))
		return;
	/* A child's copies of the descriptors would keep the counters running. */
	if (handle->values)
		guarded(handle, stop, NULL);
	arena_free(handle->arena);
	free(handle);
}
