executable('mock-cts', 'mock_cts.c', include_directories: top_inc,
           override_options: 'b_sanitize=none')

# Only its name matters.
shared_module('gallium-mock', 'mock_cts.c', include_directories: top_inc,
              override_options: 'b_sanitize=none')
