query_needs = [capture_dep, dependency('libpng'), dependency('libzstd'), json_dep, m_dep,
               observers_dep, sim_dep, xxhash_dep]

query_dep = declare_dependency(
  link_with: static_library('query',
    'answer.c', 'buffer.c', 'call.c', 'debugger.c', 'diff.c', 'events.c', 'geometry.c', 'heat.c',
    'image.c', 'lines.c', 'picture.c', 'pixel.c', 'png.c', 'query.c', 'recording.c', 'state.c',
    'usage.c', 'writer.c', 'replay/estimate.c', 'replay/memory.c', 'replay/pages.c',
    'replay/replay.c', 'replay/survey.c', 'replay/timeline.c',
    dependencies: query_needs,
  ),
  dependencies: query_needs,
)
