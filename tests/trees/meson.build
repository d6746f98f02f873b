# The tree is what gets measured, so a sanitizer's own work must stay out of it.
executable('tree', 'tree.c',
           dependencies: dependency('threads'),
           override_options: ['b_sanitize=none', 'b_coverage=false'])
