model_sources = files(
  'arena.c',
  'assembly.c',
  'cdm.c',
  'clip.c',
  'depth.c',
  'descriptor.c',
  'envelope.c',
  'exec.c',
  'exec_float.c',
  'exec_flow.c',
  'exec_graphics.c',
  'exec_image.c',
  'exec_int.c',
  'exec_lanes.c',
  'exec_memory.c',
  'exec_state.c',
  'exec_texture.c',
  'fault.c',
  'footprint.c',
  'fragment.c',
  'image.c',
  'mmu.c',
  'model.c',
  'ppp.c',
  'program.c',
  'raster.c',
  'render.c',
  'sample.c',
  'shader.c',
  'stream.c',
  'surface.c',
  'texel.c',
  'tile.c',
  'transfer.c',
  'vdm.c',
  'vertex.c',
  'wave.c',
  'worker.c',
)

model_dep = declare_dependency(
  link_with: static_library('model', model_sources,
    # Loops over lanes must vectorise; neither flag changes a result.
    c_args: ['-fno-math-errno', '-fno-trapping-math'],
    override_options: ['optimization=3'],
    dependencies: [genxml_dep, isa_dep, threads_dep],
  ),
  dependencies: [genxml_dep, isa_dep, threads_dep],
)

foreach name : ['core', 'fault', 'render']
  unit_tests += {'model-' + name: [files(name + '_test.c', 'test_rig.c'), model_dep]}
endforeach
