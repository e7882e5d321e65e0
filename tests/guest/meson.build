# Programs for the scripts beside them.
executable('vagx-robustness', 'robustness.c', dependencies: [test_client_dep, cmocka_dep])
executable('random-ioctls', 'random_ioctls.c', dependencies: [drm_dep, cmocka_dep])
executable('fault', 'fault.c', dependencies: [test_client_dep, cmocka_dep])
executable('reach', 'reach.c')
# For tests/sim/test_verdict.py.
executable('faulty', 'faulty.c', dependencies: [test_client_dep, cmocka_dep])
