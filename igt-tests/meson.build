igt_names = [
  'params',
  'time',
  'gem',
  'mmap',
  'prime',
  'vm',
  'bind',
  'bind_args',
  'queue',
  'submit',
  'payload',
  'timestamps',
  'barriers',
  'sync',
  'compute',
  'cdm',
  'render',
  'vdm',
  'isolation',
  'stress',
  'fault',
  'hang',
  'vagx',
]

# Subtests are blocks that the library leaves by longjmp. IGT turns this warning off too.
igt_header_dep = declare_dependency(include_directories: 'lib',
                                    compile_args: cc.get_supported_arguments('-Wno-clobbered'))
stand_in_dep = declare_dependency(
  link_with: static_library('igt-stand-in', 'stand-in/igt.c',
                            dependencies: [igt_header_dep, util_dep]),
)
executable('probe-stand-in', 'stand-in/probe.c', dependencies: [igt_header_dep, stand_in_dep])

# `make demo` does not install libigt, and meson would remember that it was missing.
igt_dep = cc.find_library('igt', required: get_option('libigt').disable_auto_if(get_option('quick')))
if igt_dep.found()
  executable('probe-libigt', 'stand-in/probe.c', dependencies: [igt_header_dep, igt_dep])
else
  igt_dep = stand_in_dep
endif

asahi_deps = [igt_header_dep, cmd_dep, isa_dep]
asahi_helpers = static_library('asahi-helpers',
  'lib/client.c', 'lib/compute.c', 'lib/job.c', 'lib/memory.c', 'lib/render.c',
  dependencies: asahi_deps,
)

igt_binaries = []
foreach name : igt_names
  igt_binaries += 'asahi_' + name
  executable('asahi_' + name, 'asahi_' + name + '.c', link_with: asahi_helpers,
             dependencies: [asahi_deps, igt_dep], install: true, install_dir: igt_dir)
endforeach

subdir('shaders')
igt_binaries += 'asahi_tessellation'
executable('asahi_tessellation', 'asahi_tessellation.c', patch_spirv_h, link_with: asahi_helpers,
           dependencies: [asahi_deps, igt_dep, libagxkit_static_dep],
           install: true, install_dir: igt_dir)

igt_binaries += 'asahi_geometry'
executable('asahi_geometry', 'asahi_geometry.c', link_with: asahi_helpers,
           dependencies: [asahi_deps, igt_dep, pipeline_cases_dep],
           install: true, install_dir: igt_dir)

configure_file(input: 'test-list.txt.in', output: 'test-list.txt', install_dir: igt_dir,
               configuration: {'BINARIES': ' '.join(igt_binaries)})
