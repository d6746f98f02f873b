/* Calls every function of version 0.1, through that version's own header beside this file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hwmetric.h"

enum {
	BYTES = 8 << 20
};

#define OPTIONS(...) \
	(&(struct hwmetric_options){ .size = sizeof(struct hwmetric_options), __VA_ARGS__ })

static void require(int good, const struct hwmetric_error *error)
{
	if (good)
		return;
	fprintf(stderr, "%s\n", error->message);
	exit(1);
}

static void touch_new_pages(void)
{
	volatile char *memory = malloc(BYTES);

	for (size_t i = 0; memory && i < BYTES; i += 4096)
		memory[i] = 1;
	free((void *)memory);
}

static void print_value(void *label, const struct hwmetric_value *value)
{
	printf("%s|%s|%s|%d|%d|%d|%g|%g\n", (const char *)label, value->name, value->unit,
	       value->reason != NULL, value->is_metric, value->over_threshold, value->coverage,
	       value->value);
}

static void print_region(void *context, const char *region, unsigned long long calls,
			 const struct hwmetric_value *value)
{
	char label[64];

	(void)context;
	snprintf(label, sizeof(label), "%s %llu", region, calls);
	print_value(label, value);
}

static void print_definition(void *name, const struct hwmetric_definition *definition)
{
	if (definition->kind == HWMETRIC_METRIC && !strcmp(definition->name, name))
		printf("listed|%s|%s|%s\n", definition->name, definition->groups,
		       definition->description);
}

static void use_handle(const struct hwmetric_options *options)
{
	struct hwmetric_error error;
	struct hwmetric *handle = hwmetric_open(options, &error);
	int count;

	require(handle && !hwmetric_start(handle, &error), &error);
	touch_new_pages();
	require(!hwmetric_stop(handle, &error), &error);
	count = hwmetric_read(handle, &error);
	require(count > 0, &error);
	for (int i = 0; i < count; i++)
		print_value("handle", hwmetric_get(handle, i));
	hwmetric_close(handle);
}

static void use_regions(const struct hwmetric_options *options)
{
	struct hwmetric_error error;
	struct hwmetric_regions *regions = hwmetric_regions_open(options, &error);

	require(regions != NULL, &error);
	for (int i = 0; i < 2; i++) {
		require(!hwmetric_begin(regions, "work", &error), &error);
		touch_new_pages();
		require(!hwmetric_end(regions, "work", &error), &error);
	}
	require(!hwmetric_regions_read(regions, print_region, NULL, &error), &error);
	hwmetric_regions_close(regions);
}

int main(int argc, char **argv)
{
	const struct hwmetric_options *options =
		OPTIONS(.metrics = "kilofaults", .events_path = argv[argc - 1]);
	const struct hwmetric_count counts[] = { { .name = "page-faults", .value = 2000 } };
	struct hwmetric_error error;

	use_handle(options);
	use_regions(options);
	require(!hwmetric_list(options, print_definition, "kilofaults", &error), &error);
	require(!hwmetric_evaluate(options, counts, 1, print_value, "given", &error), &error);
	printf("refused|%d\n", !hwmetric_open(OPTIONS(.metrics = "no_such_metric"), &error) &&
				       strstr(error.message, "no_such_metric"));
	return !*hwmetric_version();
}
