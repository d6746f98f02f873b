project('hwmetric', 'c',
        version: '0.2.0',
        license: 'MIT',
        meson_version: '>=1.0.0',
        default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
fs = import('fs')
python = find_program('python3')
objcopy = find_program(run_command(cc.cmd_array(), '-print-prog-name=objcopy', check: true).stdout().strip())
is_static = get_option('static')

# Without errno, sqrt is an instruction, and libm need not be loaded at start-up.
add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno', language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wshadow', '-Wstrict-prototypes', '-Wvla', '-Wno-missing-field-initializers'), language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

jansson = dependency('jansson', version: '>=2.11', static: is_static)
# Loading one more library is a tenth of a short run, so the program links it in where it can.
jansson_archive = cc.find_library('jansson', static: true, required: false)
libm = cc.find_library('m', required: false)
includes = include_directories('.', 'src')

subdir('src/base')
subdir('src/catalog')
subdir('gen')
subdir('grammar')
subdir('arch')
subdir('src')

hwmetric = executable('hwmetric', cli_sources,
                      dependencies: [jansson_archive, program_dep, engine_dep],
                      link_args: is_static ? ['-static'] : ['-Wl,-z,now'],
                      install: true)

microhttpd = dependency('libmicrohttpd', version: '>=0.9.71',
                        required: get_option('exporter').disable_auto_if(is_static))
if microhttpd.found()
  executable('hwmetric-exporter', exporter_sources,
             dependencies: [program_dep, engine_dep, microhttpd],
             install: true)
endif

subdir('packaging')
subdir('docs/man')

if not is_static and not meson.is_subproject()
  subdir('tests')
endif
