routines = 'absent'
if cc.sizeof('void *') == 8
  routines = {'x86_64': 'x86_64', 'aarch64': 'arm64'}.get(host_machine.cpu_family(), routines)
endif

selftest_sources = files(
  '../../arch/routines_@0@.c'.format(routines), '../render/selftest.c',
  'bandwidth.c', 'buffers.c', 'check.c', 'clocks.c', 'counts.c', 'misses.c', 'multiplexing.c',
  'names.c', 'probe.c', 'selftest.c', 'software.c', 'topdown.c', 'work.c',
)
