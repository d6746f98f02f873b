scdoc = find_program('scdoc', required: get_option('man'), native: true)
pages = ['hwmetric.1', 'get-catalog.1', 'libhwmetric.3'] + (microhttpd.found() ? ['hwmetric-exporter.1'] : [])
foreach page : scdoc.found() ? pages : []
  custom_target(page, input: page + '.scd', output: page,
                command: scdoc, feed: true, capture: true,
                install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
endforeach
