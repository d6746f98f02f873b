routine_sources = files(
  '../../arch/routines_absent.c', '../../arch/routines_arm64.c', '../../arch/routines_x86_64.c',
  'buffers.c',
)

selftest_sources = routine_sources + files(
  'bandwidth.c', 'check.c', 'clocks.c', 'counts.c', 'misses.c', 'multiplexing.c', 'names.c',
  'probe.c', 'selftest.c', 'slots.c', 'software.c', 'topdown.c', 'user_read.c', 'work.c',
  '../render/selftest.c',
)
