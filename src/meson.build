engine_sources = files(
  'machine/machine.c', 'machine/pmu.c', 'machine/target.c', 'machine/topology.c',
  'machine/core_pmu.c', 'machine/origin.c', 'machine/uncore.c',
  'catalog/catalog.c', 'catalog/common.c', 'catalog/stand_in.c', 'catalog/vocabulary.c',
  'expr/expr.c', 'expr/spelling.c', 'resolve/definitions.c', 'resolve/spelling.c',
  'resolve/cache_names.c', 'resolve/encode.c', 'resolve/graph.c', 'resolve/lookup.c',
  'resolve/alike.c', 'resolve/binding.c', 'resolve/event_options.c', 'resolve/refusal.c',
  'resolve/common.c', 'resolve/default_sets.c', 'resolve/metric_names.c',
  'resolve/outputs.c', 'resolve/share.c',
  'result/per_core.c',
  'resolve/name_set.c', 'resolve/perf_inputs.c', 'resolve/perf_order.c', 'resolve/perf_rows.c',
  'resolve/metric.c', 'resolve/resolve.c', 'resolve/tally.c', 'resolve/tree.c',
  'plan/base.c', 'plan/family.c', 'plan/members.c',
  'plan/fit.c', 'plan/gather.c', 'plan/pack.c', 'plan/plan.c', 'plan/reading.c',
  'plan/sites.c', 'plan/clusters.c', 'plan/inputs.c', 'plan/twice.c',
  'count/instance.c',
  'count/counters.c', 'count/escapes.c', 'count/latency.c', 'count/perf.c', 'count/ring.c',
  'count/tools.c', 'count/trial.c', 'count/user_read.c', 'count/workload.c',
  'result/aggregator.c', 'result/bucket.c', 'result/bucket_table.c',
  'result/checks.c', 'result/comparison.c', 'result/counts.c',
  'result/repeats.c', 'result/estimate.c', 'result/evaluate.c', 'result/statistics.c',
  'result/invariants.c', 'result/scope.c',
  'result/bounds.c', 'result/precision.c', 'result/refine.c', 'result/slicer.c', 'count/shuffle.c', 'measure/slices.c',
  'result/replicates.c', 'result/variation.c',
  'result/scaling.c', 'result/silence.c', 'result/topdown.c',
  'result/ranking.c', 'result/time_verdict.c',
  'measure/control.c', 'measure/drill.c', 'measure/measure.c', 'measure/notes.c', 'measure/run.c',
  'measure/input.c', 'measure/relay.c', 'measure/access.c', 'measure/parts.c',
  'measure/refusal.c', 'measure/wait.c', 'measure/watch.c',
  'machine/tasks.c', 'plan/threads.c', 'result/newcomers.c', 'measure/roster.c',
  'count/attach.c', 'count/holds.c', 'count/marks.c', 'count/stock.c',
  'count/census.c', 'count/exits.c', 'count/shadow.c', 'count/thread_log.c', 'count/thread_times.c',
  'measure/sampling.c', 'resolve/pipeline.c', 'resolve/sampled.c',
  'sample/merge.c', 'sample/rate.c', 'sample/records.c', 'sample/sampler.c', 'sample/spread.c',
  'inspect/audit.c', 'inspect/listing.c', 'inspect/inspector.c',
)

engine_sources += [base_sources, reader_sources]

program_sources = files(
  'record/read.c', 'record/replay.c', 'record/write.c',
  'record/profile_read.c', 'record/profile_write.c',
  'render/comparison.c', 'render/html.c', 'render/listing.c', 'render/perf_csv.c',
  'render/perf_json.c', 'render/plan.c', 'render/render.c', 'render/rows.c', 'render/schema.c',
  'inspect/measurable.c', 'inspect/perf_descriptors.c', 'inspect/perf_listing.c',
  'render/perf_listing.c', 'render/perf_lines.c', 'render/perf_text.c',
  'render/cells.c', 'render/doubts.c', 'render/fit.c', 'render/text_list.c', 'render/text_table.c',
  'render/layout.c', 'render/text.c', 'render/timeline.c', 'render/tree.c',
  'program/options.c', 'program/output.c', 'program/process.c', 'program/program.c',
  'program/destination.c', 'program/inputs.c', 'program/request_options.c',
)

cli_sources = files(
  'cli/compare.c', 'cli/display.c', 'cli/doctor.c', 'cli/drill.c', 'cli/explain.c', 'cli/list.c',
  'cli/doctor_silence.c', 'cli/ranking.c',
  'cli/perf_name.c',
  'cli/main.c', 'cli/report.c', 'cli/stat.c', 'cli/stat_options.c', 'cli/test.c',
)

# The parts of compare.
engine_sources += files('result/gate.c', 'result/judge.c', 'result/looks.c', 'result/ratio.c',
                        'result/steadiness.c', 'measure/rounds.c')
program_sources += files('render/comparison_data.c', 'render/comparison_text.c')
cli_sources += files('cli/compare_differences.c', 'cli/compare_options.c', 'cli/compare_sides.c')

# Linked together, so that the other commands page none of it in.
subdir('selftest')
cli_sources += selftest_sources

subdir('profile')
subdir('top')

subdir('tool')
engine_sources += tool_sources

subdir('count/bpf')

configure_file(output: 'config.h', configuration: {
  'HWMETRIC_VERSION': '"@0@"'.format(meson.project_version()),
  'HWMETRIC_HAS_BPF': has_bpf.to_int(),
})

# The system calls of counting are kept apart, so that the tests can link a fake kernel instead.
core = static_library('core', engine_sources, bpf_sources, arch_sources, grammar_sources, schema_h, tables_c,
                      include_directories: includes,
                      dependencies: [jansson, bpf_deps],
                      gnu_symbol_visibility: 'hidden')
core_dep = declare_dependency(sources: schema_h,
                              include_directories: includes,
                              link_with: core,
                              dependencies: [jansson, libm, bpf_deps])
system_source = files('count/system.c')
engine_dep = declare_dependency(sources: system_source, dependencies: core_dep)

subdir('symbols')

program_dep = declare_dependency(
  link_with: static_library('program', program_sources, dependencies: core_dep),
  dependencies: [symbols_dep, top_deps, core_dep])

exporter_sources = files('exporter/main.c', 'exporter/page.c', 'exporter/server.c',
                         'exporter/textfile.c', 'exporter/whole.c', 'exporter/clients.c')

if not is_static
  subdir('lib')
endif
