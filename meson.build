project('agxkit', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
glslang = find_program('glslangValidator')
python = find_program('python3')

# Filled by tools/uapi-headers where the host's kernel headers are too old.
uapi_headers = meson.project_build_root() / 'uapi/usr/include'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DAGXKIT_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden',
  # Results must not depend on whether the host fuses a multiply and an add.
  '-ffp-contract=off',
  '-Wmissing-prototypes',
  '-idirafter', uapi_headers,
  language: 'c',
)

# The model stays optimised, but is built for only one of the host's vector widths.
# At -Og, gcc cannot inline all that xxhash.h demands.
if get_option('quick')
  add_project_arguments('-Og', '-g0', '-w', '-DONE_VECTOR_WIDTH', '-DXXH_NO_INLINE_HINTS=1',
                        language: 'c')
endif

cmocka_dep = dependency('cmocka')
json_dep = dependency('json-c')
libdrm_dep = dependency('libdrm')
m_dep = cc.find_library('m')
threads_dep = dependency('threads')
# Only the header, so that libagxkit and the preloaded libraries need no more to run.
xxhash_dep = declare_dependency(compile_args: '-DXXH_INLINE_ALL',
  dependencies: dependency('libxxhash').partial_dependency(compile_args: true, includes: true))

top_inc = include_directories('.', 'userspace')

# Where things are installed, under the prefix.
data_dir = get_option('datadir') / 'agxkit'
doc_dir = get_option('datadir') / 'doc/agxkit'
preload_dir = get_option('libdir') / 'agxkit'
tools_dir = get_option('libexecdir') / 'agxkit'
igt_dir = tools_dir / 'igt-tests'

# Each folder adds its cmocka programs here: name: [sources, dependencies].
# Those in device_tests open a render node, and run under `agxkit sim --strict`.
unit_tests = {}
device_tests = {}

subdir('genxml')
subdir('shaders')
subdir('userspace')
subdir('examples/disc')
subdir('tests/compiler')
subdir('tests/conform')
subdir('tests/fuzz')
subdir('tests/vulkan')
subdir('igt-tests')
subdir('tests/guest')

agxkit = executable('agxkit', cli_sources, dependencies: cli_deps, install: true)
alias_target('demo', agxkit, shim, tracer)
subdir('packaging')

# Helpers of the tests and the benchmarks.
shared_module('broken-driver', 'tests/broken_driver.c', include_directories: top_inc,
              dependencies: dependency('dl'))
executable('hazard-client', hazard_client[0], dependencies: [hazard_client[1], cmocka_dep])
executable('model-mutator', 'tests/mutants/mutator.c',
           dependencies: [capture_dep, observers_dep, xxhash_dep])
executable('traced-client', 'tests/traced_client.c', dependencies: [drm_dep, threads_dep])
executable('scaling-client', 'tools/bench/scaling_client.c', dependencies: cmd_dep)
executable('shader-client', 'tools/bench/shader_client.c', dependencies: [libagxkit_dep, util_dep])
matmul_spv = custom_target(input: 'tools/bench/workloads/matmul.comp', output: 'matmul.spv.h',
  command: [glslang, '--quiet', '--target-env', 'vulkan1.2', '--vn', 'matmul_spv', '-o', '@OUTPUT@', '@INPUT@'])
executable('matmul-client', 'tools/bench/matmul_client.c', matmul_spv, dependencies: dependency('vulkan'))
# It is preloaded into the test root's programs, which are for the machine that builds.
shared_module('piglit-picture', 'tests/piglit_picture.c', native: meson.is_cross_build(),
              override_options: 'b_sanitize=none')

foreach suite, programs : {'unit': unit_tests, 'device': device_tests}
  foreach name, parts : programs
    program = executable('test-' + name, parts[0], dependencies: [parts[1], cmocka_dep])
    test(name, program, suite: suite)
  endforeach
endforeach
