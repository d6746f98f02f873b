tool_sources = files(
  'bpf_runs.c', 'constants.c', 'cpu_time.c', 'duration.c', 'memory.c', 'network.c',

  # What the providers share.
  'births.c', 'clock.c', 'process_tree.c', 'proc.c', 'providers.c',
)
