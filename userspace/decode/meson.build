# libagxkit and the IGT binaries link this, so it needs nothing but libc.
decode_dep = declare_dependency(
  link_with: static_library('decode',
    'code.c', 'decode.c', 'printer.c', 'streams.c', 'uapi.c', 'uapi_handles.c',
    'uapi_print.c', 'uapi_tables.c', 'usc.c', 'walk.c',
    dependencies: [isa_dep, streams_dep],
  ),
  dependencies: [isa_dep, streams_dep],
)
