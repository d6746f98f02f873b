/* CPU ids against mapfile rows, and PMU names against Units. */
#include <regex.h>
#include <stdio.h>

#include "machine/pmu.h"
#include "unit.h"

struct match {
	const char *pattern, *text;
	bool want;
};

static void check_cpus(const char *name, const struct match *cases, size_t count)
{
	for (const struct match *c = cases; c < cases + count; c++) {
		assert_string_equal(arch_of_cpuid(c->text)->name, name);
		REQUIRE(arch_named(name)->matches(c->pattern, c->text) == c->want, "%s and %s",
			c->pattern, c->text);
	}
}

TEST(x86)
{
	static const struct match cases[] = {
		{ "GenuineIntel-6-8F", "GenuineIntel-6-8F-8", true },
		{ "GenuineIntel-6-8F", "GenuineIntel-6-8f", true },
		{ "GenuineIntel-6-8", "GenuineIntel-6-8F-8", false },
		{ "GenuineIntel-6-(97|9A)", "GenuineIntel-6-9A-3", true },
		{ "GenuineIntel-6-55-[01234]", "GenuineIntel-6-55-4", true },
		{ "GenuineIntel-6-55-[01234]", "GenuineIntel-6-55-7", false },
		{ "GenuineIntel-6-55-[01234]", "GenuineIntel-6-55", false },
		{ "AuthenticAMD-23-([12][0-9A-F]|[0-9A-F])", "AuthenticAMD-23-1-2", true },
		{ "AuthenticAMD-23-([12][0-9A-F]|[0-9A-F])", "AuthenticAMD-23-31-0", false },
		{ "AuthenticAMD-25-[[:xdigit:]]+", "AuthenticAMD-25-A0-1", true },
	};

	check_cpus("x86", cases, LENGTH(cases));
}

TEST(arm64)
{
	static const struct match cases[] = {
		{ "0x00000000410fd490", "0x00000000410fd490", true },
		{ "0x00000000410fd490", "0x00000000412fd493", true },
		{ "0x00000000410fd490", "0x410fd493", true },
		{ "0x00000000410fd493", "0x00000000410fd492", false },
		{ "0x00000000410fd493", "0x00000000411fd490", true },
		{ "0x00000000410fd490", "0x00000000410fd4f0", false },
		{ "0x00000000410fd490", "0x00000000420fd490", false },
	};

	check_cpus("arm64", cases, LENGTH(cases));
}

TEST(powerpc)
{
	static const struct match cases[] = {
		{ "0x004[bcd][[:xdigit:]]{4}", "0x004d0200", true },
		{ "0x004[bcd][[:xdigit:]]{4}", "0x004e0200", false },
		{ "0x0080[[:xdigit:]]{4}", "0x0080020", false },
		{ "0x00ffffff", "0x00ffffff", true },
	};

	check_cpus("powerpc", cases, LENGTH(cases));
}

TEST(riscv)
{
	static const struct match cases[] = {
		{ "0x489-0x8000000000000007-0x[[:xdigit:]]+", "0x489-0x8000000000000007-0x42",
		  true },
		{ "0x5b7-0x0-0x0", "0x5b7-0x0-0x0", true },
		{ "0x5b7-0x0-0x0", "0x5b7-0x0-0x01", false },
	};

	check_cpus("riscv", cases, LENGTH(cases));
}

TEST(s390)
{
	static const char row[] = "^IBM.393[12].*3\\.[67].[[:xdigit:]]+$";
	static const struct match cases[] = {
		{ row, "IBM,3931,704,A01,3.7,002f", true },
		{ row, "IBM,3931,704,A01,3.5,002f", false },
		{ row, "IBM,8561,704,T01,3.6,002f", false },
	};

	check_cpus("s390", cases, LENGTH(cases));
}

TEST(a_broken_pattern_matches_nothing)
{
	static const char *const patterns[] = { "a(b", "a[b", "a[[:nothing:]]" };

	EACH_CASE(pattern, patterns) {
		REQUIRE(!pattern_is_valid(*pattern), "%s", *pattern);
		assert_false(pattern_matches(*pattern, "ab"));
	}
}

TEST(patterns_match_as_regexec_has_it)
{
	static const char *const patterns[] = {
		"A-1F",
		"A-(97|9A|B)",
		"A-[0-3F]",
		"A-[1-2][A-C5]",
		"A-[[:xdigit:]]",
		"A-[[:xdigit:]]+",
		"A-([245][[:xdigit:]]|D[0-7]|[[:xdigit:]])",
		"A-(1|12)(2|)",
		"A-(1|2)[[:xdigit:]]+",
		"A-1?F",
		"A-1|A-2",
	};

	EACH_CASE(pattern, patterns) {
		regex_t compiled;

		assert_int_equal(regcomp(&compiled, *pattern, REG_EXTENDED | REG_ICASE), 0);
		for (int model = -1; model < 0x130; model++) {
			char id[16] = "A-";
			regmatch_t match;
			bool want;

			if (model >= 0)
				snprintf(id, sizeof(id), "a-%x", model);
			want = !regexec(&compiled, id, 1, &match, 0) && !match.rm_so &&
			       !id[match.rm_eo];
			REQUIRE(pattern_matches(*pattern, id) == want, "%s and %s", *pattern, id);
		}
		regfree(&compiled);
	}
}

TEST(pmu_names)
{
	static const struct match cases[] = {
		{ "imc", "uncore_imc_0", true },
		{ "iMC", "uncore_imc_11", true },
		{ "uncore_imc", "uncore_imc", true },
		{ "imc", "uncore_imc_free_running_0", false },
		{ "imc_free_running", "uncore_imc_free_running_0", true },
		{ "cha_1", "uncore_cha_1", true },
		{ "cha_1", "uncore_cha_10", false },
		{ "cpu", "cpu_core", false },
		{ "cpum", "cpum_cf", false },
		{ "imx8_ddr", "imx8_ddr0", true },
		{ "mrvl_ddr_pmu", "mrvl_ddr_pmu_87e1b0000000", true },
		{ "hisi_sccl,l3c", "hisi_sccl3_l3c1", true },
		{ "hisi_sccl,l3c", "hisi_sccl3_ddrc1", false },
		{ "imc*", "uncore_imc_free_running_0", true },
		{ "uncore_imc_[01]", "uncore_imc_2", false },
		{ "uncore_imc_0_more", "uncore_imc_0", false },
	};

	EACH_CASE(c, cases)
		REQUIRE(pmu_name_matches(c->pattern, c->text) == c->want, "%s and %s", c->pattern,
			c->text);
}

TEST(pmu_families)
{
	assert_string_equal(pmu_family(test_arena, "uncore_cha_12"), "cha");
	assert_string_equal(pmu_family(test_arena, "cpum_cf"), "cpum_cf");
	assert_string_equal(pmu_family(test_arena, "msr"), "msr");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(x86),	 UNIT(arm64),	     UNIT(powerpc),
		UNIT(riscv),	 UNIT(s390),	     UNIT(a_broken_pattern_matches_nothing),
		UNIT(pmu_names), UNIT(pmu_families), UNIT(patterns_match_as_regexec_has_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
