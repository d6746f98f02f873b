/* A comparison for programs, as JSON or CSV. Both have a result for each row and side. */
#include <math.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/wording.h"
#include "render/comparison_forms.h"
#include "render/render.h"

static const char *answer_name(enum answer answer)
{
	switch (answer) {
	case ANSWER_CHANGED:
		return "changed";
	case ANSWER_UNCHANGED:
		return "unchanged";
	case ANSWER_CANNOT_TELL:
		return "cannot_tell";
	default:
		return NULL;
	}
}

static const char *method_name(enum ratio_method method)
{
	static const char names[][sizeof("prediction")] = {
		[RATIO_PAIRED] = "paired",     [RATIO_UNPAIRED] = "unpaired",
		[RATIO_FIELLER] = "fieller",   [RATIO_PREDICTION] = "prediction",
		[RATIO_COUNTING] = "counting",
	};

	return method == RATIO_NO_INTERVAL ? NULL : names[method];
}

static const char *outcome_name(enum outcome outcome)
{
	static const char names[][sizeof("cannot_be_judged")] = {
		[OUTCOME_PASSED] = "passed",
		[OUTCOME_PASSED_UNSURE] = "passed_unsure",
		[OUTCOME_CANNOT_BE_JUDGED] = "cannot_be_judged",
		[OUTCOME_FAILED_UNSURE] = "failed_unsure",
		[OUTCOME_FAILED] = "failed",
	};

	return names[outcome];
}

/* One field of a result. With no text and no finite number, it is absent. */
struct field_of_result {
	const char *key, *text;
	enum {
		IS_TEXT,
		IS_NUMBER,
		IS_FLAG
	} type;
	double number;
};

typedef VEC(struct field_of_result) field_list;

static void add_text(struct arena *arena, field_list *fields, const char *key, const char *text)
{
	PUSH(arena, *fields, { .key = key, .type = IS_TEXT, .text = text });
}

static void add_number(struct arena *arena, field_list *fields, const char *key, double number)
{
	PUSH(arena, *fields, { .key = key, .type = IS_NUMBER, .number = number });
}

static struct summary summary_or_absent(struct arena *arena, const struct observed *observed)
{
	if (observed->values.count)
		return observed_summary(arena, observed);
	return (struct summary){ NAN, NAN, NAN, NAN, NAN };
}

static void add_details(struct arena *arena, field_list *fields, const char *side,
			const struct observed *observed)
{
	struct summary summary = summary_or_absent(arena, observed);
	size_t runs = observed->values.count;

	add_number(arena, fields, arena_printf(arena, "%s_runs", side), (double)runs);
	add_number(arena, fields, arena_printf(arena, "%s_median", side), summary.median);
	add_number(arena, fields, arena_printf(arena, "%s_min", side), summary.least);
	add_number(arena, fields, arena_printf(arena, "%s_max", side), summary.most);
	add_number(arena, fields, arena_printf(arena, "%s_stddev", side),
		   runs > 1 ? summary.deviation : NAN);
	add_number(arena, fields, arena_printf(arena, "%s_coverage", side),
		   runs ? observed->coverage : NAN);
	add_text(arena, fields, arena_printf(arena, "%s_doubt_code", side),
		 reason_code_name(observed->doubt));
}

/* JSON has no infinity, and readers expect two numbers wherever there is an interval. */
static double bound_percent(double share)
{
	return MAX(MIN(100 * share, 1e308), -1e308);
}

static field_list fields_of(struct arena *arena, const struct comparison *c,
			    const struct compared *row, size_t side)
{
	const struct change *change = &row->changes[side];
	const struct ratio *ratio = &change->ratio;
	bool has_interval = ratio->method != RATIO_NO_INTERVAL && !change->reason;
	bool is_tested = has_interval && ratio_spans_runs(ratio);
	double a = summary_or_absent(arena, &row->observed[0]).mean;
	double b = summary_or_absent(arena, &row->observed[side]).mean;
	field_list fields = { 0 };

	add_text(arena, &fields, "name", row->name);
	add_text(arena, &fields, "unit", row->unit);
	add_number(arena, &fields, "a", a);
	add_number(arena, &fields, "b", b);
	add_number(arena, &fields, "change_percent", change->reason ? NAN : 100 * ratio->change);
	add_number(arena, &fields, "low_percent", has_interval ? bound_percent(ratio->low) : NAN);
	add_number(arena, &fields, "high_percent", has_interval ? bound_percent(ratio->high) : NAN);
	PUSH(arena, fields,
	     { .key = "significant",
	       .type = IS_FLAG,
	       .number = is_tested ? (double)ratio_is_significant(ratio) : NAN });
	add_text(arena, &fields, "reason", reason_text(arena, change->reason));
	add_text(arena, &fields, "reason_code", reason_code_name(change->reason));
	add_text(arena, &fields, "side", c->sides.at[side].label);
	add_text(arena, &fields, "title", c->sides.at[side].title);
	add_text(arena, &fields, "bucket", row->bucket);
	add_text(arena, &fields, "answer", answer_name(change->answer));
	add_number(arena, &fields, "ratio", change->reason ? NAN : b / a);
	add_text(arena, &fields, "method", method_name(ratio->method));
	add_details(arena, &fields, "a", &row->observed[0]);
	add_details(arena, &fields, "b", &row->observed[side]);
	add_text(arena, &fields, "common_name", row->common_name);
	return fields;
}

static void put_result(struct json_writer *w, field_list fields)
{
	json_wrap(w, "\n  ");
	json_open_object(w, NULL);
	EACH(field, fields) {
		if (field->type == IS_TEXT)
			json_put_text(w, field->key, field->text);
		else if (field->type == IS_FLAG && isfinite(field->number))
			json_put_bool(w, field->key, field->number != 0);
		else
			json_put_real(w, field->key, field->number);
	}
	json_close(w);
}

static void put_sides(struct json_writer *w, const struct comparison *c)
{
	json_wrap(w, "\n ");
	json_open_array(w, "sides");
	for (size_t i = 0; i < c->sides.count; i++) {
		const struct side *side = &c->sides.at[i];

		json_wrap(w, "\n  ");
		json_open_object(w, NULL);
		json_put_text(w, "side", side->label);
		json_put_text(w, "title", side->title);
		json_put_bool(w, "recording", side->is_recording);
		json_put_u64(w, "runs", side->runs);
		json_put_u64(w, "failed_runs", side->failed_runs);
		json_open_array(w, "times");
		EACH(time, c->rows.at[0]->observed[i].values)
			json_put_real(w, NULL, *time);
		json_close(w);
		json_close(w);
	}
	json_close(w);
}

static void put_rulings(struct json_writer *w, const struct comparison_view *view)
{
	json_wrap(w, "\n ");
	json_open_array(w, "conditions");
	EACH(ruling, view->rulings) {
		json_wrap(w, "\n  ");
		json_open_object(w, NULL);
		json_put_text(w, "condition", ruling->condition->text);
		json_put_text(w, "side", view->comparison->sides.at[ruling->side].label);
		json_put_text(w, "name", ruling->row ? ruling->row->name : ruling->condition->name);
		json_put_text(w, "bucket", ruling->row ? ruling->row->bucket : NULL);
		json_put_text(w, "outcome", outcome_name(ruling->outcome));
		json_put_text(w, "reason_code", reason_code_name(ruling->reason));
		json_close(w);
	}
	json_close(w);
}

static void put_notes(struct arena *arena, struct json_writer *w, const struct comparison *c)
{
	labelled_notes notes = comparison_notes(arena, c);

	json_wrap(w, "\n ");
	json_open_array(w, "notes");
	EACH(note, notes) {
		json_wrap(w, "\n  ");
		json_open_object(w, NULL);
		json_put_texts(w, "sides", note->labels);
		json_put_text(w, "reason", reason_text(arena, note->note));
		json_put_text(w, "reason_code", reason_code_name(note->note));
		json_close(w);
	}
	json_close(w);
}

void write_comparison_json(struct arena *arena, struct out *out, const struct comparison_view *view)
{
	const struct comparison *c = view->comparison;
	struct json_writer w = { .out = out, .spacing = SPACING_AFTER };
	struct arena *scratch = arena_child(arena);

	json_open_object(&w, NULL);
	json_put_text(&w, "schema", "hwmetric-compare");
	json_put_int(&w, "version", SCHEMA_VERSION);
	json_put_real(&w, "margin_percent", 100 * c->margin);
	for (size_t side = 0; side < 2; side++) {
		json_wrap(&w, "\n ");
		json_open_object(&w, side ? "b" : "a");
		json_put_u64(&w, "runs", c->sides.at[side].runs);
		json_put_text(&w, "title", c->sides.at[side].title);
		json_close(&w);
	}
	put_sides(&w, c);
	json_wrap(&w, "\n ");
	json_open_array(&w, "results");
	for (size_t side = 1; side < c->sides.count; side++) {
		EACH(row, c->rows) {
			put_result(&w, fields_of(scratch, c, *row, side));
			arena_reset(scratch);
		}
	}
	json_close(&w);
	put_rulings(&w, view);
	put_notes(arena, &w, c);
	json_close(&w);
}

static void write_csv_line(struct out *out, field_list fields)
{
	EACH(field, fields) {
		if (field != fields.at)
			out_char(out, ',');
		if (field->type == IS_TEXT)
			out_csv(out, or_else(field->text, ""), ",");
		else if (field->type == IS_FLAG && isfinite(field->number))
			out_raw(out, field->number != 0 ? "true" : "false");
		else if (isfinite(field->number))
			out_real(out, field->number);
	}
	out_char(out, '\n');
}

void write_comparison_csv(struct arena *arena, struct out *out, const struct comparison_view *view)
{
	const struct comparison *c = view->comparison;
	struct arena *scratch = arena_child(arena);
	field_list first = fields_of(arena, c, c->rows.at[0], 1);

	EACH(field, first)
		out_printf(out, "%s%s", field == first.at ? "" : ",", field->key);
	out_char(out, '\n');
	for (size_t side = 1; side < c->sides.count; side++) {
		EACH(row, c->rows) {
			write_csv_line(out, fields_of(scratch, c, *row, side));
			arena_reset(scratch);
		}
	}
}
