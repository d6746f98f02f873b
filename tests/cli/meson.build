# The workload is what gets measured, so a sanitizer's own page faults must stay out of it.
executable('workload', 'workload.c',
           dependencies: dependency('threads'),
           override_options: ['b_sanitize=none', 'b_coverage=false'])
executable('waits', 'waits.c',
           dependencies: dependency('threads'),
           override_options: ['b_sanitize=none', 'b_coverage=false'])
executable('threads', 'threads.c',
           dependencies: dependency('threads'),
           override_options: ['b_sanitize=none', 'b_coverage=false'])
executable('profiled', 'profiled.c',
           dependencies: dependency('threads'),
           c_args: ['-g', '-fno-omit-frame-pointer'],
           override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'])
