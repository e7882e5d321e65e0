# In dependency order: a folder can use only the NAME_dep of those above it.
subdir('util')
subdir('drm')
subdir('isa')
subdir('cmd')
subdir('compiler')
subdir('glsl')
subdir('pipeline')
subdir('libagxkit')
subdir('script')

subdir('model')
subdir('shim')
subdir('cli')
