# vagx compiles these files too, through the link kernel/shared, so they are in the kernel's style.
shared_dep = declare_dependency(
  link_with: static_library('shared', 'vagx_chip.c'),
)

# Whoever compiles these defines vagx_note_reliance().
uapi_checks = files('vagx_parse.c', 'vagx_validate.c')
