# The parts of scripts/benchmark and scripts/benchmark-profile that must be C.
executable('bench-bare', 'bare.c')
executable('bench-churn', 'churn.c', dependencies: dependency('threads'))
executable('bench-gaps', 'gaps.c')
executable('bench-race', 'race.c')
executable('bench-switches', 'switches.c', dependencies: dependency('threads'))
executable('bench-plan', 'plan.c', dependencies: engine_dep)
executable('bench-regions', 'regions.c', dependencies: hwmetric_dep)
