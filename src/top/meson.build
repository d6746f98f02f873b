cli_sources += files(
  'board.c', 'cgroup_name.c', 'cgroup_rows.c', 'choice.c', 'ledger.c', 'merge.c', 'processes.c',
  'seats.c', 'task_rows.c', 'threads.c',
  '../render/screen.c', '../render/top_columns.c', '../render/top_cells.c',
  '../render/top_lines.c', '../render/top_order.c',
  '../cli/top.c', '../cli/top_batch.c', '../cli/top_detail.c', '../cli/top_draw.c',
  '../cli/top_keys.c', '../cli/top_screen.c',
)

# It is loaded when it is needed, which a static executable cannot do.
ncurses = dependency('ncursesw', version: '>=6', required: get_option('top').disable_auto_if(is_static))
top_deps = []
if ncurses.found()
  cli_sources += files('../program/terminal.c')
  top_deps += [ncurses.partial_dependency(compile_args: true, includes: true), dependency('dl')]
else
  cli_sources += files('../program/terminal_absent.c')
endif
