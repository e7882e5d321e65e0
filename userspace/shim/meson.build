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
  'blocks.c', 'descriptor.c', 'mesa.c', 'opencl.c', 'path.c', 'process.c', 'renderer.c',
  host_machine.cpu_family() == 'x86_64' ? 'division.c' : [],
  'hazard/copies.c', 'hazard/cpu.c', 'hazard/flight.c', 'hazard/order.c', 'hazard/shared.c',
  'hazard/views.c',
  'interpose/close.c', 'interpose/driver.c', 'interpose/epoll.c', 'interpose/exit.c',
  'interpose/fd.c', 'interpose/folder.c', 'interpose/open.c', 'interpose/path.c',
  'interpose/poll.c', 'interpose/select.c', 'interpose/signal.c', 'interpose/view.c',
  'memory/buffer.c', 'memory/dirty.c', 'memory/gem.c', 'memory/pool.c', 'memory/trap.c',
  'memory/vm.c',
  'node/file.c', 'node/handles.c', 'node/ioctl.c', 'node/queue.c',
  'node/scheduler.c', 'node/user.c',
  'sync/fence.c', 'sync/sync_file.c', 'sync/syncobj.c', 'sync/syncobj_wait.c', 'sync/watch.c',
  '../util/interpose_exec.c', uapi_checks,
  dependencies: [sim_dep, dependency('dl')],
  link_args: preload_link_args,
  link_depends: shim_blocks,
  link_language: 'c',
  install: true,
  install_dir: preload_dir,
)

test_client_dep = declare_dependency(
  sources: files('tests/client.c'),
  dependencies: [cmd_dep, isa_dep, threads_dep],
)
hazard_client = [files('tests/hazard_test.c'), test_client_dep]
foreach name : ['buffer', 'capacity', 'fence', 'hint', 'path', 'poll', 'process']
  device_tests += {'shim-' + name: [files('tests' / name + '_test.c'), test_client_dep]}
endforeach
