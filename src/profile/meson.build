# Linked together, so that the other commands page none of it in.
cli_sources += files(
  '../cli/profile.c', '../cli/profile_view.c',
  '../cli/compare_profiles.c', '../cli/drill_profile.c', '../render/profile_comparison.c',
  'difference.c', 'recorded.c',
  '../render/folded.c', '../render/profile_hotspots.c', '../render/profile_text.c',
  '../render/profile_words.c',
  '../render/page_flame.c', '../render/page_source.c', '../render/page_topdown.c',
  '../render/profile_page.c', 'annotation.c', 'flame.c', 'lookahead.c',
  'collector.c', 'hotspots.c', 'numbering.c', 'profile.c', 'profiler.c',
  'table.c', 'tabulator.c', 'threads.c',
  'weights.c',
)
