assets = custom_target(output: 'assets.inc', depfile: 'assets.d',
  command: [python, '-B', files('bundle.py'), find_program('esbuild'), '@OUTPUT@', '@DEPFILE@'])
view_needs = [dependency('libmicrohttpd', version: '>= 0.9.71'), json_dep, query_dep, threads_dep]

view_dep = declare_dependency(
  link_with: static_library('view', 'browser.c', 'queries.c', 'server.c', assets,
                            dependencies: view_needs),
  dependencies: view_needs,
)
