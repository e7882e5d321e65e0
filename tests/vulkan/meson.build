glslang_program = find_program('glslangValidator')

foreach name : [
  'append.comp',
  'bindless.frag',
  'flat.frag',
  'image.comp',
  'levels.tesc',
  'place.vert',
  'scan.comp',
  'smooth.frag',
  'sparse.frag',
  'squares.tese',
  'stripes.frag',
  'texture.frag',
  'twice.geom',
]
  custom_target(
    input: 'shaders' / name,
    output: name + '.spv',
    build_by_default: true,
    depend_files: 'shaders/interface.h',
    command: [glslang_program, '--quiet', '--target-env', 'vulkan1.2', '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach

executable('vulkan-tests',
  'clear_test.c',
  'compute_test.c',
  'context.c',
  'draw_test.c',
  'image.c',
  'main.c',
  'pipeline.c',
  'query_test.c',
  'sharing_test.c',
  'sync_test.c',
  'tessellation_test.c',
  'texture_test.c',
  c_args: '-DSHADER_FOLDER="@0@"'.format(meson.current_build_dir()),
  dependencies: [cmocka_dep, dependency('vulkan', version: '>= 1.3'), m_dep, threads_dep, util_dep],
)
