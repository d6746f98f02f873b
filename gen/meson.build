generate = [python, files('generate.py')]
generator_sources = files('emit.py', 'entry.py', 'folder.py', 'generate.py', 'imported.py',
                          'load.py', 'schema.py', 'source.py')

schema_h = custom_target('schema.h',
                         output: 'schema.h',
                         command: [generate, 'schema', '@OUTPUT@'],
                         depend_files: generator_sources)

catalogs = []
needs_reader = false
catalog_arguments = []
foreach path : get_option('catalog').split(':')
  if path != ''
    catalogs += meson.global_source_root() / fs.expanduser(path)
    catalog_arguments += ['--catalog', catalogs[-1]]
  endif
endforeach
if catalogs.length() > 0
  catalog_arguments += '--archs=' + ','.join(get_option('catalog_archs'))
  needs_reader = run_command(generate, 'needs-reader', catalogs, check: true).stdout().strip() == 'yes'
  # Only this needs a compiler and jansson for the machine that builds.
  if needs_reader
    add_languages('c', native: true)
    reader = executable('read_tables', 'read_tables.c', reader_sources, schema_h,
                        '../arch/arch.c', '../arch/arm64.c', '../arch/pattern.c', '../arch/x86.c',
                        base_sources,
                        c_args: ['-D_GNU_SOURCE', '-Wno-missing-field-initializers'],
                        include_directories: includes,
                        dependencies: [dependency('jansson', native: true),
                                       meson.get_compiler('c', native: true).find_library('m')],
                        native: true)
    catalog_arguments += ['--reader', reader]
  endif
endif

# The depfile names the folders too, so a file that is added or removed is noticed.
tables_c = custom_target('tables.c',
                         output: 'tables.c',
                         depfile: 'tables.d',
                         command: [generate, 'tables', meson.project_source_root() / 'pmu-events/arch',
                                   '@OUTPUT@', '--depfile', '@DEPFILE@', catalog_arguments],
                         depend_files: generator_sources)

includes = [includes, include_directories('.')]
