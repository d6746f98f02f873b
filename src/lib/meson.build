threads = dependency('threads')
api = static_library('api', 'api.c', 'handle.c', 'process.c', 'regions.c', 'tables.c',
                     dependencies: [core_dep, threads],
                     gnu_symbol_visibility: 'hidden')
system = static_library('system', system_source, dependencies: core_dep, gnu_symbol_visibility: 'hidden')
library_parts = [api, system, core]
library_deps = [jansson, libm, threads, bpf_deps]

# It is never unloaded, since a thread that ends calls into it.
libhwmetric = shared_library('hwmetric',
                             link_whole: library_parts,
                             dependencies: library_deps,
                             link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'hwmetric.map',
                                         '-Wl,-z,nodelete', '-Wl,--gc-sections'],
                             link_depends: 'hwmetric.map',
                             version: meson.project_version(),
                             install: true)

# One object whose inner names are local, so that they cannot collide with a program's own.
linked = custom_target('linked.o', input: library_parts, output: 'linked.o',
                       command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'])
sealed = custom_target('hwmetric.o', input: linked, output: 'hwmetric.o',
                       command: [objcopy, '--localize-hidden', '@INPUT@', '@OUTPUT@'])
libhwmetric_static = static_library('hwmetric', sealed, link_language: 'c', install: true)

install_headers('hwmetric.h')
import('pkgconfig').generate(name: 'hwmetric',
                             description: 'Hardware metrics for a piece of code',
                             libraries: ['-L${libdir}', '-lhwmetric'],
                             libraries_private: ['-ljansson', '-lm', '-pthread'] + (has_bpf ? ['-ldl'] : []))

hwmetric_dep = declare_dependency(include_directories: '.', link_with: libhwmetric)
meson.override_dependency('hwmetric', hwmetric_dep)
