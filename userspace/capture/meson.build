capture_needs = [dependency('libpng'), dependency('libzstd'), decode_dep, drm_dep, json_dep,
                 model_dep, xxhash_dep]

capture_dep = declare_dependency(
  link_with: static_library('capture',
    'attachment.c', 'failures.c', 'input.c', 'ioctl_jobs.c', 'ioctl_lex.c', 'ioctl_parse.c',
    'ioctl_script.c', 'json_printer.c', 'listing.c', 'memory.c', 'mirror.c', 'picture.c',
    'reader.c', 'recorder.c', 'replay.c', 'space.c', 'touched.c', 'watch.c', 'writer.c',
    dependencies: capture_needs,
  ),
  dependencies: capture_needs,
)

# It is loaded into any program, so it links nothing but libc.
tracer = shared_module('agxkit-trace',
  'failures.c', 'space.c', 'touched.c', 'watch.c', '../sim/wire.c',
  'tracer/call.c', 'tracer/consumed.c', 'tracer/files.c',
  'tracer/hooks.c', 'tracer/link.c', 'tracer/objects.c', 'tracer/scan.c', 'tracer/submit.c',
  '../util/interpose_exec.c', uapi_checks,
  dependencies: [decode_dep, dependency('dl'), threads_dep, xxhash_dep],
  link_args: preload_link_args,
  install: true,
  install_dir: preload_dir,
)
