model_sources = files(
  'arena.c',
  'assembly.c',
  'block.c',
  'block_bc6h.c',
  'block_bc7.c',
  'block_etc.c',
  'block_libraries.cpp',
  'bptc.c',
  'cdm.c',
  'check_chip.c',
  'check.c',
  'check_memory.c',
  'check_state.c',
  'check_trace.c',
  'check_writes.c',
  'clip.c',
  'cube.c',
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
  'filter.c',
  'fragment.c',
  'helper.c',
  'hidden.c',
  'image.c',
  'image_copy.c',
  'image_layout.c',
  'image_window.c',
  'mmu.c',
  'model.c',
  'patch.c',
  'picture.c',
  'place.c',
  'ppp.c',
  'program.c',
  'raster.c',
  'registers.c',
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
  'zls.c',
)

# Not every distribution has astcenc. Without it, sampling an ASTC texture is a named fault.
astcenc_dep = meson.get_compiler('cpp').find_library('astcenc', required: false)
block_deps = [astcenc_dep, meson.get_compiler('cpp').find_library('squish')]

model_dep = declare_dependency(
  link_with: static_library('model', model_sources,
    # Loops over lanes must vectorise; neither of the first two changes a result.
    # The rest keep GCC from copying and clearing vectors with slow string instructions.
    c_args: ['-fno-math-errno', '-fno-trapping-math'] + cc.get_supported_arguments(
      '-mstringop-strategy=libcall', '-mmove-max=256', '-mstore-max=256'),
    cpp_args: ['-fvisibility=hidden', astcenc_dep.found() ? '-DHAVE_ASTCENC' : []],
    override_options: get_option('b_sanitize') == 'none' ? ['optimization=3'] : [],
    dependencies: [block_deps, genxml_dep, isa_dep, threads_dep],
  ),
  dependencies: [genxml_dep, isa_dep, threads_dep],
)

foreach name : ['chip', 'core', 'fault', 'render']
  unit_tests += {'model-' + name: [files(name + '_test.c', 'test_rig.c'), model_dep]}
endforeach
foreach name : ['block', 'image', 'sample', 'texel']
  unit_tests += {'model-' + name: [files(name + '_test.c', 'texture_bench.c'), model_dep]}
endforeach
