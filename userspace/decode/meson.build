# libagxkit and the IGT binaries link this, so it needs nothing but libc.
decode_dep = declare_dependency(
  link_with: static_library('decode',
    'code.c', 'decode.c', 'ppp.c', 'printer.c', 'streams.c', 'uapi.c', 'uapi_handles.c',
    'uapi_print.c', 'uapi_tables.c', 'usc.c', 'walk.c',
    dependencies: [genxml_dep, isa_dep],
  ),
  dependencies: [genxml_dep, isa_dep],
)
