# In dependency order: a folder can use only the NAME_dep of those above it.
subdir('util')
subdir('drm')
subdir('cmd')
subdir('isa')
subdir('compiler')
subdir('glsl')

subdir('model')
subdir('shim')
subdir('cli')
