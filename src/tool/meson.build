tool_sources = files(
  'bpf_runs.c', 'constants.c', 'cpu_time.c', 'duration.c', 'memory.c', 'network.c',
  'cgroup.c', 'pressure.c', 'resources.c', 'wall_time.c',

  # What the providers share.
  'births.c', 'clock.c', 'process_tree.c', 'proc.c', 'providers.c',
  'controller.c', 'tasks.c',

  # The parts of wall_time.c.
  'blocking.c', 'look_error.c', 'quota.c', 'thread_time.c', 'time_account.c',
  'time_of_cpus.c', 'time_of_tasks.c', 'time_split.c',
)
