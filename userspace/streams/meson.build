# The tracer links this through the decoder, so it needs nothing but libc.
streams_dep = declare_dependency(
  link_with: static_library('streams', 'address_map.c', 'control.c', 'ppp.c', 'usc.c',
                            dependencies: [genxml_dep, shared_dep, util_dep]),
  dependencies: [genxml_dep, shared_dep, util_dep],
)
