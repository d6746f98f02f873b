#include "cli/compare_profiles.h"

bool profiles_read(struct compared_profiles *profiles, const struct compare_options *options,
		   struct replay *replay, struct side *side, struct error *error)
{
	struct profiled_run run;
	struct snapshot snapshot;

	if (!profile_replay(replay, &run, &snapshot, error))
		return false;
	if (snapshot.status && !options->ignore_failure)
		return FAIL(
			error, ERROR_FAILED,
			"the run in %s ended with status %d; --ignore-failure compares it all the same",
			replay->recording->path, snapshot.status);
	side->is_profile = true;
	side->failed_runs = snapshot.status != 0;
	PUSH(options->asked.arena, profiles->runs, run);
	return true;
}

bool profiles_finish(struct compared_profiles *profiles, const struct compare_options *options,
		     struct comparison *comparison, struct error *error)
{
	if (!profiles->runs.count)
		return true;
	if (profiles->runs.count != comparison->sides.count)
		return FAIL(error, ERROR_INVALID,
			    "a profile is compared only with other profiles; make each with "
			    "'hwmetric profile --save FILE'");
	if (options->conditions.count)
		return FAIL(
			error, ERROR_INVALID,
			"--fail-if cannot be judged on profiles, which have one run each; record "
			"with 'hwmetric stat -r 30 --save FILE'");
	profiles->difference =
		profiles_compare(options->asked.arena, profiles->runs.at, comparison, error);
	return profiles->difference;
}
