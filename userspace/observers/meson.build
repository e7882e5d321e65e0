observers_dep = declare_dependency(
  link_with: static_library('observers',
    'envelope.c', 'rules.c', 'stats.c', 'thread.c', 'thread_trace.c', 'check/checker.c', 'check/memory.c',
    'check/state.c', 'check/draw.c', 'check/image.c', 'check/partial.c',
    'check/compressed.c', 'check/stream.c',
    'check/shader/barrier.c', 'check/shader/effects.c', 'check/shader/flow.c',
    'check/shader/images.c',
    'check/shader/needs.c', 'check/shader/registers.c', 'check/shader/scoreboard.c',
    'check/shader/stages.c', 'check/shader/watch.c',
    'cost/estimate.c', 'cost/figures.c', 'cost/meter.c', 'cost/observer.c', 'cost/schedule.c',
    'cost/tally.c',
    'race/access.c', 'race/barriers.c', 'race/dispatch.c', 'race/footprint.c', 'race/threads.c',
    'race/workgroup.c',
    override_options: model_options,
    dependencies: [model_dep, xxhash_dep],
  ),
  dependencies: model_dep,
)

# The model's rig runs each job under the checker, and keeps its statistics.
foreach name, source : rig_tests
  unit_tests += {'model-' + name: [[source, files('../model/test_rig.c')], observers_dep]}
endforeach
