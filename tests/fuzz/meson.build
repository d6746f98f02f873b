# With -Dfuzz=true each target is a libFuzzer program; otherwise it only replays its corpus.
#
#   CC=clang meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false
#   ninja -C build-fuzz && mkdir found
#   build-fuzz/tests/fuzz/fuzz-events -max_total_time=600 found tests/fuzz/corpus/events
#
# An input that finds a fault goes into the corpus, under a name that says what it holds.
fuzzing = get_option('fuzz')
harness = static_library('harness', 'harness.c', 'uses.c', fuzzing ? [] : 'replay.c',
                         dependencies: program_dep)
# Profiles are part of the program alone. From an archive, a target takes only what it uses.
commands = static_library('commands', objects: hwmetric.extract_all_objects(recursive: false))

foreach name : ['dropin', 'events', 'formula', 'importers', 'jit_map', 'metric_option', 'profile',
                'recording', 'ring', 'sysfs']
  target = executable('fuzz-' + name, name + '.c',
                      link_whole: harness,
                      link_with: commands,
                      link_args: fuzzing ? ['-fsanitize=fuzzer'] : [],
                      dependencies: [program_dep, engine_dep])
  corpus = meson.current_source_dir() / 'corpus' / name
  test('corpus-' + name, target,
       args: fuzzing ? ['-runs=0', corpus] : [corpus],
       protocol: fuzzing ? 'exitcode' : 'tap',
       suite: 'fuzz')
endforeach
