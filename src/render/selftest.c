#include "render/selftest.h"

#include <math.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "config.h"

enum {
	SELFTEST_SCHEMA_VERSION = 1,
	HEADER_WIDTH = 10,
	RESULT_WIDTH = 6,
	DETAIL_WIDTH = 16
};

static const char result_names[CHECK_RESULTS][sizeof("pass")] = {
	[CHECK_PASS] = "pass",
	[CHECK_FAIL] = "fail",
	[CHECK_SKIP] = "skip",
};

/* About three digits, or all of a whole number. */
static const char *number_text(struct arena *arena, double value)
{
	double size = fabs(value);
	int decimals = 2;

	if (!isfinite(value))
		return "no number";
	if (size >= 1000 || value == (double)(int)value)
		decimals = 0;
	else if (size >= 10)
		decimals = 1;
	else if (size < 1 && size >= 0.01)
		decimals = 3;
	return fixed_text(arena, value, decimals, true);
}

static const char *range_text(struct arena *arena, const struct observation *observation)
{
	const char *low = number_text(arena, observation->low);
	const char *high = number_text(arena, observation->high);

	if (isinf(observation->low))
		return arena_printf(arena, "at most %s", high);
	if (isinf(observation->high))
		return arena_printf(arena, "at least %s", low);
	if (same(low, high))
		return low;
	return arena_printf(arena, "%s to %s", low, high);
}

static const char *value_text(struct arena *arena, const struct observation *observation)
{
	return number_text(arena, observation->value);
}

/* Such as "96% in chase; 0.3% in code", or NULL if nothing was observed. */
static const char *phrase(struct arena *arena, const struct check *check,
			  const char *(*text_of)(struct arena *, const struct observation *))
{
	const char *space = !check->unit || same(check->unit, "%") ? "" : " ";
	strings parts = { 0 };

	EACH(observation, check->observations)
		PUSH(arena, parts,
		     arena_printf(arena, "%s%s%s %s", text_of(arena, observation), space,
				  or_else(check->unit, ""), observation->label));
	return parts.count ? text_join(arena, parts, "; ") : NULL;
}

static void json_header(struct selftest_renderer *r, const struct selftest_header *header)
{
	struct json_writer json = { .out = r->out };

	json_open_object(&json, NULL);
	json_put_text(&json, "kind", "header");
	json_put_text(&json, "schema", "hwmetric-test");
	json_put_int(&json, "version", SELFTEST_SCHEMA_VERSION);
	json_put_text(&json, "hwmetric", HWMETRIC_VERSION);
	json_put_text(&json, "cpuid", header->cpuid);
	json_put_bool(&json, "cpuid_forced", header->cpuid_forced);
	json_put_text(&json, "cpu", header->model);
	json_put_text(&json, "kernel", header->kernel);
	json_put_texts(&json, "tables", header->tables);
	json_put_texts(&json, "pmus", header->core_pmus);
	json_put_bool(&json, "guest", header->is_guest);
	json_put_bool(&json, "smt", header->smt);
	json_put_bool(&json, "nmi_watchdog", header->watchdog);
	json_put_int(&json, "perf_event_paranoid", header->paranoia);
	json_close(&json);
}

static void json_check(struct selftest_renderer *r, const struct check *check)
{
	struct json_writer json = { .out = r->out };

	json_open_object(&json, NULL);
	json_put_text(&json, "kind", "check");
	json_put_text(&json, "check", check->id);
	json_put_text(&json, "result", result_names[check->result]);
	json_put_text(&json, "name", check->name);
	json_put_text(&json, "pmu", check->pmu);
	json_put_text(&json, "expected", phrase(r->arena, check, range_text));
	json_put_text(&json, "got", phrase(r->arena, check, value_text));
	json_put_text(&json, "reason", check->reason);
	json_put_text(&json, "meaning", check->meaning);
	json_put_texts(&json, "events", check->events);
	json_put_int(&json, "attempts", check->attempts);
	json_put_text(&json, "unit", check->unit);
	json_open_array(&json, "values");
	EACH(observation, check->observations) {
		json_open_object(&json, NULL);
		json_put_text(&json, "label", observation->label);
		json_put_real(&json, "value", observation->value);
		json_put_real(&json, "low", observation->low);
		json_put_real(&json, "high", observation->high);
		json_close(&json);
	}
	json_close(&json);
	json_close(&json);
}

/* Nothing, if there is no text. */
static void labelled(struct selftest_renderer *r, const char *label, int width, const char *text)
{
	if (text)
		out_paragraph(r->out, arena_printf(r->arena, "%-*s", width, label), (size_t)width,
			      text);
}

static const char *list_or(struct arena *arena, strings list, const char *otherwise)
{
	return list.count ? text_join(arena, list, ", ") : otherwise;
}

static void text_header(struct selftest_renderer *r, const struct selftest_header *header)
{
	struct arena *arena = r->arena;
	strings cpu = { 0 };

	PUSH(arena, cpu, header->cpuid);
	if (header->cpuid_forced)
		PUSH(arena, cpu, "from PERF_CPUID");
	if (header->model)
		PUSH(arena, cpu, header->model);
	PUSH(arena, cpu, header->smt ? "SMT on" : "SMT off");
	if (header->is_guest)
		PUSH(arena, cpu, "in a guest");
	labelled(r, "hwmetric", HEADER_WIDTH, HWMETRIC_VERSION);
	labelled(r, "CPU", HEADER_WIDTH, text_join(arena, cpu, ", "));
	labelled(r, "Kernel", HEADER_WIDTH,
		 arena_printf(arena, "%s, perf_event_paranoid %ld, NMI watchdog %s", header->kernel,
			      header->paranoia, header->watchdog ? "on" : "off"));
	labelled(r, "Tables", HEADER_WIDTH,
		 list_or(arena, header->tables, "none matches this CPU"));
	labelled(r, "Core PMUs", HEADER_WIDTH, list_or(arena, header->core_pmus, "none"));
	out_char(r->out, '\n');
}

static void detail(struct selftest_renderer *r, const char *label, const char *text)
{
	labelled(r, arena_printf(r->arena, "%*s%s", RESULT_WIDTH, "", label), DETAIL_WIDTH, text);
}

static const char *title_of(struct arena *arena, const struct check *check)
{
	const char *title = check->id;

	if (check->name)
		title = arena_printf(arena, "%s: %s", title, check->name);
	if (check->pmu && !same(check->pmu, "cpu"))
		title = arena_printf(arena, "%s on %s", title, check->pmu);
	if (check->attempts > 1)
		title = arena_printf(arena, "%s (%u attempts)", title, check->attempts);
	return title;
}

/* Checks that follow each other often mean the same, which is said once unless one fails. */
static void text_check(struct selftest_renderer *r, const struct check *check)
{
	bool failed = check->result == CHECK_FAIL;

	labelled(r, failed ? "FAIL" : result_names[check->result], RESULT_WIDTH,
		 title_of(r->arena, check));
	detail(r, "expected", phrase(r->arena, check, range_text));
	detail(r, "got", phrase(r->arena, check, value_text));
	detail(r, "because", check->reason);
	if (failed) {
		detail(r, "events", list_or(r->arena, check->events, NULL));
		detail(r, "meaning", check->meaning);
	} else if (check->result == CHECK_PASS && !same(check->meaning, r->meaning)) {
		detail(r, "if not", check->meaning);
		r->meaning = check->meaning;
	}
}

void render_selftest_header(struct selftest_renderer *r, const struct selftest_header *header)
{
	if (r->json)
		json_header(r, header);
	else
		text_header(r, header);
	out_flush(r->out);
}

void render_selftest_check(struct selftest_renderer *r, const struct check *check)
{
	r->totals[check->result]++;
	if (check->result == CHECK_FAIL)
		strings_add_once(r->arena, &r->failed, or_else(check->name, check->id));
	if (r->json)
		json_check(r, check);
	else
		text_check(r, check);
	out_flush(r->out);
}

void render_selftest_end(struct selftest_renderer *r)
{
	if (r->json)
		return;
	out_printf(r->out, "\n%zu passed, %zu failed, %zu skipped\n", r->totals[CHECK_PASS],
		   r->totals[CHECK_FAIL], r->totals[CHECK_SKIP]);
	labelled(r, "Failed:", (int)strlen("Failed: "), list_or(r->arena, r->failed, NULL));
}
