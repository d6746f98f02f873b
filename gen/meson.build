generate = [python, files('generate.py')]
generator_sources = files('emit.py', 'entry.py', 'folder.py', 'generate.py', 'load.py',
                          'schema.py', 'source.py')

schema_h = custom_target('schema.h',
                         output: 'schema.h',
                         command: [generate, 'schema', '@OUTPUT@'],
                         depend_files: generator_sources)

catalog = get_option('catalog')
catalog_arguments = []
if catalog != ''
  catalog = meson.global_source_root() / fs.expanduser(catalog)
  catalog_arguments = ['--catalog', catalog, '--archs=' + ','.join(get_option('catalog_archs'))]
endif

# The depfile names the folders too, so a file that is added or removed is noticed.
tables_c = custom_target('tables.c',
                         output: 'tables.c',
                         depfile: 'tables.d',
                         command: [generate, 'tables', meson.project_source_root() / 'pmu-events/arch',
                                   '@OUTPUT@', '--depfile', '@DEPFILE@', catalog_arguments],
                         depend_files: generator_sources)

includes = [includes, include_directories('.')]
