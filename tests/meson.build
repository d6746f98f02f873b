cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach folder : ['fake', 'unit', 'cli', 'trees', 'symbols', 'faults', 'fuzz', 'library', 'bpf', 'bench']
    if fs.exists(folder / 'meson.build')
      subdir(folder)
    endif
  endforeach
endif
