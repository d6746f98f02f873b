# What reads tables from files. The build uses it too, to compile in a vendor's files.
reader_sources = files(
  'arm_tree.c', 'convert.c', 'folder.c', 'import_arm.c', 'import_foreign.c',
  'import_intel_events.c', 'import_intel_latency.c', 'import_intel_metrics.c', 'import_kernel.c',
  'import_perf_list.c', 'importer.c', 'intel.c', 'intel_formula.c', 'layer.c', 'mapfile.c',
  'objects.c', 'piece.c', 'skim.c', 'source.c', 'stack.c', 'table.c',
)
