base_sources = files(
  'arena.c', 'english.c', 'reason.c', 'wording.c',
  'cpuset.c', 'error.c', 'escape.c',
  'file.c', 'json.c', 'json_writer.c', 'map.c',
  'out.c', 'text.c',
)
