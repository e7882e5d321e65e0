model_sources = files(
  'fault.c',
  'fault_text.c',
  'model.c',
  'picture.c',
  'worker.c',
  'core/exec.c',
  'core/exec_call.c',
  'core/exec_float.c',
  'core/exec_flow.c',
  'core/exec_image.c',
  'core/exec_int.c',
  'core/exec_lanes.c',
  'core/exec_matrix.c',
  'core/exec_reduce.c',
  'core/exec_state.c',
  'core/helper.c',
  'core/program.c',
  'core/register_use.c',
  'core/wave.c',
  'format/block.c',
  'format/block_bc6h.c',
  'format/block_bc7.c',
  'format/block_etc.c',
  'format/block_libraries.cpp',
  'format/bptc.c',
  'format/srgb.c',
  'format/texel.c',
  'front/cdm.c',
  'front/primitive_assembly.c',
  'front/stream.c',
  'front/usc.c',
  'front/vdm.c',
  'jit/jit.c',
  'jit/process.c',
  'jit/request.c',
  'memory/arena.c',
  'memory/mmu.c',
  'raster/clip.c',
  'raster/fragment_program.c',
  'raster/hidden_surface.c',
  'raster/outline.c',
  'raster/render.c',
  'raster/tile.c',
  'raster/vertex.c',
  'raster/zls.c',
  'texture/compression.c',
  'texture/cube.c',
  'texture/descriptor.c',
  'texture/filter.c',
  'texture/image.c',
  'texture/image_copy.c',
  'texture/image_layout.c',
  'texture/image_window.c',
  'texture/sample.c',
)

# These use simd.h.
simd_sources = files(
  'core/exec_graphics.c',
  'core/exec_memory.c',
  'core/exec_private.c',
  'core/exec_texture.c',
  'core/transfer.c',
  'raster/cull.c',
  'raster/depth.c',
  'raster/fragment.c',
  'raster/plane_equations.c',
  'raster/raster.c',
  'texture/blend.c',
  'texture/window_filter.c',
)

# Not every distribution has astcenc. Without it, sampling an ASTC texture is a named fault.
astcenc_dep = meson.get_compiler('cpp').find_library('astcenc', required: false)
block_deps = [astcenc_dep, meson.get_compiler('cpp').find_library('squish')]

# The handlers again, for agxkit-jit. It does its own optimising, and wants them as they are written.
clang_suffix = run_command('../../tools/clang-suffix', check: true).stdout().strip()
sys_root = meson.get_external_property('sys_root', '')
handlers_bitcode = custom_target(
  input: ['jit/handlers.c', g13_h, isa_tables[0]],
  output: 'handlers.bc',
  depfile: 'handlers.d',
  command: [find_program('clang' + clang_suffix, native: true), '-c', '-emit-llvm', '-O0',
            '-Xclang', '-disable-O0-optnone', '-Xclang', '-disable-llvm-passes', '-w',
            '--target=' + host_machine.cpu_family() + '-linux-gnu', '--sysroot=' + sys_root,
            '-std=gnu11', '-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno',
            '-I@SOURCE_ROOT@', '-I@SOURCE_ROOT@/userspace', '-I.', '-Iuserspace',
            '-idirafter', uapi_headers, '-MD', '-MF', '@DEPFILE@', '@INPUT0@', '-o', '@OUTPUT@'],
)
model_sources += custom_target(
  input: ['jit/embed_bitcode.py', handlers_bitcode],
  output: 'handlers_bitcode.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

model_options = get_option('b_sanitize') == 'none' ? ['optimization=3'] : []

# Loops over lanes must vectorise; neither of the first two changes a result.
# The last three keep GCC from copying and clearing vectors with slow string instructions.
model_args = ['-fno-math-errno', '-fno-trapping-math'] + cc.get_supported_arguments(
  '-mstringop-strategy=libcall', '-mmove-max=256', '-mstore-max=256')

simd_objects = []
if get_option('quick')
  model_sources += simd_sources
  model_args += '-O3'
  if host_machine.cpu_family() == 'x86_64' and cc.run(
      'int main(void) { return !__builtin_cpu_supports("x86-64-v3"); }').returncode() == 0
    model_args += '-march=x86-64-v3'
  endif
elif host_machine.cpu_family() == 'x86_64' and get_option('b_sanitize') == 'none'
  # The code that picks a build calls libc while the loader has yet to fill in the PLT.
  foreach name, args : {'sse2': ['-DSIMD_PICKS_BUILD', '-fno-plt'],
                        'avx2': ['-march=x86-64-v3', '-DSIMD_BUILD=avx2'],
                        'avx512': ['-march=x86-64-v4', '-DSIMD_BUILD=avx512']}
    simd_objects += static_library('model-' + name, simd_sources,
      c_args: [model_args, args],
      override_options: model_options,
      dependencies: [isa_dep, streams_dep],
    ).extract_all_objects(recursive: false)
  endforeach
else
  model_sources += simd_sources
endif

model_dep = declare_dependency(
  link_with: static_library('model', model_sources,
    objects: simd_objects,
    c_args: model_args,
    cpp_args: ['-fvisibility=hidden', astcenc_dep.found() ? '-DHAVE_ASTCENC' : []],
    override_options: model_options,
    dependencies: [block_deps, isa_dep, streams_dep, threads_dep, xxhash_dep],
  ),
  dependencies: [isa_dep, streams_dep, threads_dep],
)

jit_test_sources = files('jit/test_launch.c', 'jit/test_pair.c', 'jit/test_program.c',
                         'raster/test_scene.c', 'test_rig.c')

# These need the checker, so observers/ builds them.
rig_tests = {'chip': files('chip_test.c'), 'core': files('core/core_test.c'),
             'fault': files('fault_test.c'),
             'instructions': files('core/instructions_test.c'),
             'words': files('core/words_test.c'),
             'render': files('raster/render_test.c', 'raster/test_scene.c')}
unit_tests += {'model-special': [files('core/special_test.c'), model_dep]}
foreach name, source : {'block': 'format/block_test.c', 'texel': 'format/texel_test.c',
                        'image': 'texture/image_test.c', 'sample': 'texture/sample_test.c',
                        'window': 'texture/window_test.c'}
  unit_tests += {'model-' + name: [files(source, 'texture/test_bench.c'), model_dep]}
endforeach
