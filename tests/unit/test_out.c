/* Escapes, numbers and buffering. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/json_writer.h"
#include "base/out.h"
#include "base/text.h"
#include "unit.h"

static void out_commas(struct out *out, const char *text)
{
	out_csv(out, text, ",");
}

TEST(text_stays_text)
{
	static const struct {
		void (*write)(struct out *, const char *);
		const char *text, *want;
	} cases[] = {
		{ out_text, "\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f" },
		{ out_text, "é€😀", "é€😀" },
		{ out_text, "\xc2\x9b", "\\xc2\\x9b" },			  /* a C1 control */
		{ out_text, "\xc0\xaf", "\\xc0\\xaf" },			  /* overlong */
		{ out_text, "\xed\xa0\x80", "\\xed\\xa0\\x80" },	  /* a surrogate */
		{ out_text, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* past Unicode */
		{ out_text, "\xe2\x82", "\\xe2\\x82" },			  /* cut short */
		{ out_json, NULL, "null" },
		{ out_json, "\"\\\n\xffé", "\"\\\"\\\\\\u000a\\ufffdé\"" },
		{ out_commas, "", "" },
		{ out_commas, "a b", "a b" },
		{ out_commas, "a,b", "\"a,b\"" },
		{ out_commas, "a\"b", "\"a\"\"b\"" },
		{ out_commas, "a\nb", "a\\x0ab" },
		{ out_commas, "=1+1", "'=1+1" },
		{ out_commas, "@f(a,b)", "\"'@f(a,b)\"" },
		{ out_html, "<b a='\"'>&", "&#60;b a=&#39;&#34;&#39;&#62;&#38;" },
		{ out_markdown, "a|*[b]", "a&#124;&#42;&#91;b&#93;" },
		{ out_label, "a\"\\\xff", "\"a\\\"\\\\\\\\xff\"" },
	};

	EACH_CASE(c, cases) {
		struct out *out = out_gathering(test_arena);

		c->write(out, c->text);
		assert_string_equal(out_gathered(out), c->want);
	}
}

TEST(every_byte_is_judged_wherever_it_stands)
{
	for (int byte = 1; byte < 256; byte++) {
		for (size_t at = 0; at < 20; at++) {
			char text[] = "a text of 20 letters";
			struct out *out = out_gathering(test_arena);

			text[at] = (char)byte;
			out_text(out, text);
			assert_int_equal(same(out_gathered(out), text), byte >= ' ' && byte < 0x7f);
		}
	}
}

TEST(numbers_are_read_as_strtod_reads_them)
{
	static const char letters[] = "0123456789012345678901234567890123456789..ex-% ";

	for (int trial = 0; trial < 100000; trial++) {
		char text[24] = { (char)('0' + random_below(10)) }, *end;
		double got, want;

		for (size_t i = 1, length = random_below(sizeof(text)); i < length; i++)
			text[i] = letters[random_below(sizeof(letters) - 1)];
		want = strtod(text, &end);
		REQUIRE(scan_double(text, &got) == end && got == want, "%s is not %.17g", text,
			got);
	}
}

TEST(fixed_point)
{
	static const struct {
		double value;
		int decimals;
		bool grouped;
		const char *want;
	} cases[] = {
		{ 0, 0, true, "0" },
		{ 0.05, 3, false, "0.050" },
		{ 999.996, 2, true, "1,000.00" },
		{ -0.001, 2, false, "0.00" },
		{ -123456.78, 1, true, "-123,456.8" },
		{ 1234567, 0, false, "1234567" },
		{ 1e-9, 9, false, "0.000000001" },
		{ 0x1p63, 0, true, "9,223,372,036,854,775,808" },
		{ 1e20, 0, false, "100000000000000000000" },
	};
	char room[NUMBER_ROOM];

	EACH_CASE(c, cases)
		assert_string_equal(format_fixed(room, c->value, c->decimals, c->grouped), c->want);
	assert_int_equal(strlen(format_fixed(room, -1.7e308, 0, false)), 310);
}

TEST(other_numbers)
{
	static const double reals[] = { 0, 3e9, -2, 0.1, 1.0 / 3, 1e300 };
	struct out *out = out_gathering(test_arena);

	EACH_CASE(real, reals) {
		out_real(out, *real);
		out_char(out, ' ');
	}
	out_u64(out, UINT64_MAX);
	assert_string_equal(out_gathered(out),
			    "0 3000000000 -2 0.1 0.333333333333333 1e+300 18446744073709551615");
}

TEST(columns_count_characters)
{
	struct out *out = out_gathering(test_arena);

	out_column(out, "é", 3);
	out_column(out, "\x01", -5);
	out_column(out, "long", 2);
	assert_string_equal(out_gathered(out), "é   \\x01long");
}

TEST(paragraphs_break_at_80_columns)
{
	struct out *out = out_gathering(test_arena);

	out_paragraph(out, "> ", 4, arena_printf(test_arena, "%075d ab c\nd", 0));
	assert_string_equal(out_gathered(out),
			    arena_printf(test_arena, "> %075d ab\n    c\n    d\n", 0));
}

TEST(more_than_a_buffer)
{
	const char *text = arena_printf(test_arena, "a%0100000dz", 0);
	struct out *out = out_gathering(test_arena);

	out_text(out, text);
	assert_string_equal(out_gathered(out), text);
}

TEST(json_gets_its_commas_and_brackets)
{
	static const struct {
		enum json_spacing spacing;
		const char *want;
	} cases[] = {
		{ SPACING_NONE, "{\"a\":[[],{},true],\n \"\\\"\":null\n}\n[]\n" },
		{ SPACING_AFTER, "{\"a\": [[], {}, true],\n \"\\\"\": null\n}\n[]\n" },
		{ SPACING_PERF, "{\"a\" : [[], {}, true],\n \"\\\"\" : null\n}\n[]\n" },
	};

	EACH_CASE(c, cases) {
		struct json_writer w = { .out = out_gathering(test_arena), .spacing = c->spacing };

		json_open_object(&w, NULL);
		json_open_array(&w, "a");
		json_put_texts(&w, NULL, (strings){ 0 });
		json_open_object(&w, NULL);
		json_close(&w);
		json_put_bool(&w, NULL, true);
		json_close(&w);
		json_wrap(&w, "\n ");
		json_put_key(&w, "\"");
		json_put_text(&w, NULL, NULL);
		json_wrap(&w, "\n");
		json_close(&w);
		json_put_texts(&w, NULL, (strings){ 0 });
		assert_string_equal(out_gathered(w.out), c->want);
	}
}

TEST(json_has_only_finite_numbers)
{
	struct json_writer w = { .out = out_gathering(test_arena) };

	json_open_array(&w, NULL);
	json_put_int(&w, NULL, INT64_MIN);
	json_put_real(&w, NULL, 0.5);
	json_put_real(&w, NULL, INFINITY);
	json_put_fixed(&w, NULL, NAN, 2);
	json_put_quoted_fixed(&w, NULL, 1, 2);
	json_close(&w);
	assert_string_equal(out_gathered(w.out), "[-9223372036854775808,0.5,null,null,\"1.00\"]\n");
}

static int full_disk(void *calls, const char *data, size_t size)
{
	(void)data, (void)size;
	++*(int *)calls;
	return ENOSPC;
}

TEST(a_failure_is_kept_and_ends_the_output)
{
	int calls = 0;
	struct out *out = out_new(test_arena, full_disk, &calls);

	out_spaces(out, 100000);
	assert_int_equal(out_flush(out), ENOSPC);
	assert_int_equal(calls, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(text_stays_text),
		UNIT(every_byte_is_judged_wherever_it_stands),
		UNIT(numbers_are_read_as_strtod_reads_them),
		UNIT(fixed_point),
		UNIT(other_numbers),
		UNIT(columns_count_characters),
		UNIT(paragraphs_break_at_80_columns),
		UNIT(more_than_a_buffer),
		UNIT(json_gets_its_commas_and_brackets),
		UNIT(json_has_only_finite_numbers),
		UNIT(a_failure_is_kept_and_ends_the_output),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
