unit_support = static_library('unit', 'unit.c', dependencies: [core_dep, cmocka])
unit_environment = {
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'HWMETRIC_EVENTS_PATH': '',
  'BUILTIN_TREE': meson.project_source_root() / 'pmu-events/arch',
  'CATALOG_TREE': catalogs.length() > 0 and not needs_reader ? catalogs[0] : '',
}

foreach name : ['cpuset', 'estimate', 'events', 'formula', 'layers', 'matching', 'out', 'plan',
                'ring', 'samples', 'statistics', 'time_split']
  test(name,
       executable('test-' + name, 'test_' + name + '.c',
                  link_with: unit_support,
                  dependencies: [engine_dep, cmocka]),
       env: unit_environment,
       protocol: 'tap',
       suite: 'unit',
       timeout: 300)
endforeach

test('buffers',
     executable('test-buffers', 'test_buffers.c', routine_sources,
                link_with: unit_support,
                dependencies: [engine_dep, cmocka]),
     env: unit_environment,
     protocol: 'tap',
     suite: 'unit',
     timeout: 300)
