datadir = get_option('datadir')
install_data('hwmetric.bash', rename: 'hwmetric', install_dir: datadir / 'bash-completion/completions')
install_data('_hwmetric', install_dir: datadir / 'zsh/site-functions')

if microhttpd.found()
  configure_file(input: 'hwmetric-exporter.service.in',
                 output: 'hwmetric-exporter.service',
                 configuration: {'bindir': get_option('prefix') / get_option('bindir')},
                 install_dir: 'lib/systemd/system')
  install_data('hwmetric.dashboard.json', 'hwmetric.rules.yml', install_dir: datadir / 'hwmetric')
endif

install_data('../scripts/get-catalog', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
