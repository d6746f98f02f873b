library_support = static_library('library_support', 'support.c', dependencies: [hwmetric_dep, cmocka])

foreach name, more : {'handle': [], 'regions': [], 'tables': [], 'threads': [], 'caveats': [],
                      'memory': ['allocator.c']}
  test('library-' + name,
       executable('library-' + name, name + '_test.c', more,
                  link_with: library_support,
                  dependencies: [hwmetric_dep, cmocka, threads, libm]),
       env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP',
             'HWMETRIC_EVENTS_PATH': '',
             'TEST_TABLES': meson.current_source_dir() / (name == 'caveats' ? 'caveats.json' : 'tables.json')},
       protocol: 'tap', timeout: 120)
endforeach
