# Link this in place of engine_dep to count on a described machine; see fake.h.
fake_dep = declare_dependency(
  link_with: static_library('fake', 'calls.c', 'counters.c', 'description.c',
                            dependencies: core_dep),
  dependencies: core_dep)

# The same with other words for every reason, to show that nothing depends on them.
executable('hwmetric-reworded', cli_sources, 'reworded.c', dependencies: [program_dep, fake_dep])

hwmetric_fake = executable('hwmetric-fake', cli_sources, dependencies: [program_dep, fake_dep])

if microhttpd.found()
  executable('hwmetric-exporter-fake', exporter_sources,
             dependencies: [program_dep, fake_dep, microhttpd])
endif
