executable('mock-cts', 'mock_cts.c', include_directories: top_inc,
           override_options: 'b_sanitize=none')
