#include "base/text.h"
#include "cli/cli.h"

static const struct {
	const char *name, *summary;
	int (*run)(struct program *, int, char **);
} commands[] = {
	{ "stat", "run a command, or watch the machine, and print metrics and counts",
	  command_stat },
	{ "profile", "give the same metrics for each function or line, from samples",
	  command_profile },
	{ "top", "show who is using the machine, and what holds each up", command_top },
	{ "list", "show the events, metrics and groups", command_list },
	{ "explain", "show what a metric means and how it is worked out", command_explain },
	{ "report", "print a recording again, or make a page of it", command_report },
	{ "compare", "tell whether commands or recordings differ", command_compare },
	{ "doctor", "say what can be measured here, and how to measure more", command_doctor },
	{ "test", "check the tables", command_test },
};

static void print_help(struct out *out)
{
	out_raw(out,
		"Usage: hwmetric COMMAND [OPTIONS]\n\nTurns hardware counters into answers.\n\n");
	for (size_t i = 0; i < LENGTH(commands); i++)
		out_printf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
	out_raw(out,
		"\nStart with:  hwmetric stat -M TopdownL1 -- ./app\n"
		"'hwmetric COMMAND --help' lists a command's options; --version names the tables.\n");
}

static int dispatch(struct program *program, int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	char *asking[] = { argc > 2 ? argv[2] : "", "--help", NULL };
	strings names = { 0 };
	const char *suggestion;
	struct error error;

	for (size_t i = 0; i < LENGTH(commands); i++) {
		if (same(word, commands[i].name))
			return commands[i].run(program, argc - 1, argv + 1);
		if (same(word, "help") && same(asking[0], commands[i].name))
			return commands[i].run(program, 2, asking);
		PUSH(program->arena, names, commands[i].name);
	}
	if (same(word, "--version") || same(word, "version") || same(word, "-V")) {
		program_version(program);
		return 0;
	}
	if (argc < 2 || same(word, "--help") || same(word, "help") || same(word, "-h")) {
		print_help(argc < 2 ? program->messages : program->out);
		return argc < 2 ? STATUS_USAGE : 0;
	}
	suggestion = suggest_names(program->arena, word, names);
	error_set(&error, ERROR_USAGE, "unknown command '%s'%s", word,
		  *suggestion ? suggestion : "; --help lists the commands");
	return program_fail(program, &error);
}

int main(int argc, char **argv)
{
	if (argc && is_named_perf(argv[0]))
		return program_main("hwmetric", command_perf, argc, argv);
	return program_main("hwmetric", dispatch, argc, argv);
}
