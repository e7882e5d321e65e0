# What the shim shares with the agxkit program.
sim_dep = declare_dependency(
  link_with: static_library('sim', 'executor.c', 'findings.c', 'guard.c', 'session.c',
    'settings.c', '../../kernel/vagx_chip.c', dependencies: [observers_dep, util_dep]),
  dependencies: [observers_dep, threads_dep, util_dep],
)

# blocks.c loads this from beside the shim.
shim_blocks = shared_module('agxkit-blocks', '../model/format/block_libraries.cpp',
  cpp_args: astcenc_dep.found() ? '-DHAVE_ASTCENC' : [],
  include_directories: top_inc,
  dependencies: block_deps,
  install: true,
  install_dir: preload_dir,
)

# A preloaded library's names win over those of the program's own libraries, so it must export only
# what it interposes. Hidden visibility is not enough: GCC exports any function with target_clones.
preload_link_args = ['-Wl,--no-undefined', '-Wl,--exclude-libs,ALL']

shim = shared_module('agxkit-shim',
  files(
    '../../kernel/vagx_parse.c',
    '../../kernel/vagx_validate.c',
    'blocks.c',
    '../util/interpose_exec.c',
    'buffer.c',
    'descriptor.c',
    'dirty.c',
    'fence.c',
    'file.c',
    'gem.c',
    'handles.c',
    'hazard.c',
    'interpose_close.c',
    'interpose_driver.c',
    'interpose_epoll.c',
    'interpose_exit.c',
    'interpose_fd.c',
    'interpose_folder.c',
    'interpose_open.c',
    'interpose_path.c',
    'interpose_poll.c',
    'interpose_select.c',
    'ioctl.c',
    'path.c',
    'pool.c',
    'process.c',
    'queue.c',
    'renderer.c',
    'scheduler.c',
    'sync_file.c',
    'syncobj.c',
    'syncobj_wait.c',
    'trap.c',
    'user.c',
    'vm.c',
    'watch.c',
  ),
  dependencies: [sim_dep, dependency('dl')],
  link_args: preload_link_args,
  link_depends: shim_blocks,
  link_language: 'c',
  install: true,
  install_dir: preload_dir,
)

test_client_dep = declare_dependency(
  sources: files('test_client.c'),
  dependencies: [cmd_dep, isa_dep, threads_dep],
)
device_tests += {
  'hazard': [files('hazard_test.c'), test_client_dep],
  'shim-buffer': [files('buffer_test.c'), test_client_dep],
  'shim-capacity': [files('capacity_test.c'), test_client_dep],
  'shim-fence': [files('fence_test.c'), test_client_dep],
  'shim-hint': [files('hint_test.c'), test_client_dep],
  'shim-path': [files('path_test.c'), test_client_dep],
  'shim-poll': [files('poll_test.c'), test_client_dep],
  'shim-process': [files('process_test.c'), test_client_dep],
}
