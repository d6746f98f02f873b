symbols_sources = files('demangle.c', 'errand.c', 'files.c', 'functions.c', 'jit.c', 'jit_map.c',
                        'kernel.c', 'modules.c', 'ranges.c', 'running.c', 'spaces.c')
symbols_deps = [dependency('threads')]

libdw = dependency('libdw', version: '>=0.175', static: is_static, required: get_option('symbols'))
if libdw.found()
  symbols_sources += files('debug_files.c', 'elf_file.c', 'elf_module.c', 'elfutils.c', 'lines.c',
                           'unnamed_code.c')
  # It is loaded when it is needed, which a static executable cannot do.
  symbols_deps += is_static ? [libdw] : [libdw.partial_dependency(compile_args: true, includes: true),
                                         dependency('dl')]
else
  symbols_sources += files('elf_absent.c')
endif

# Distributions differ in where they put libiberty's header.
demangle_h = cc.has_header('libiberty/demangle.h') ? 'libiberty/demangle.h' : 'demangle.h'
libiberty = cc.find_library('iberty', has_headers: demangle_h, required: get_option('demangle'))
symbols_deps += libiberty

configure_file(output: 'config.h', configuration: {
  'IS_STATIC': is_static.to_int(),
  'HAS_ELFUTILS': libdw.found().to_int(),
  'HAS_DEMANGLER': libiberty.found().to_int(),
  'DEMANGLER_HEADER': '<@0@>'.format(demangle_h),
})

symbols_dep = declare_dependency(
  link_with: static_library('symbols', symbols_sources, dependencies: [core_dep, symbols_deps]),
  dependencies: core_dep)
