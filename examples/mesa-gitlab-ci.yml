# SPDX-License-Identifier: MIT
# Tests a Mesa fork's asahi driver on agxkit's model of the G13, on any Linux runner.
#
# Copy this file into the fork, and name it as the project's CI/CD configuration file. Set the
# variable AGXKIT_GIT to the address of agxkit's repository.
#
# The jobs expect the results in src/asahi/ci/asahi-model-{fails,flakes,skips}.txt. To start those
# lists, join the results/*/fails.txt and results/*/flakes.txt of a first run's artifacts.

stages: [build, test]

default:
  image: debian:trixie
  before_script:
    - "sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/debian.sources"
    - apt-get update

variables:
  DEBIAN_FRONTEND: noninteractive

build-agxkit:
  stage: build
  script:
    - apt-get install -y git make ca-certificates
    - git clone --depth 1 "$AGXKIT_GIT" /tmp/agxkit
    - make -C /tmp/agxkit deb
    - cp /tmp/agxkit/build/packages/agxkit_*.deb .
  artifacts:
    paths: [agxkit_*.deb]

build-mesa:
  stage: build
  script:
    - apt-get build-dep -y mesa
    - meson setup _build --prefix "$PWD/_install" --buildtype debugoptimized --strip
        -Dgallium-drivers=asahi -Dvulkan-drivers=asahi -Dplatforms= -Dglx=disabled -Dglvnd=enabled
    - meson install -C _build
  artifacts:
    paths: [_install]

piglit:
  stage: test
  parallel: 4
  variables:
    CASES: --sample 4000
  script:
    - apt-get build-dep -y mesa # for the libraries that the fork's build links
    - apt-get install -y ./agxkit_*.deb piglit libegl1 libgles1 libgles2 libgl1 libopengl0
    - touch src/asahi/ci/asahi-model-fails.txt
    - mkdir -p results
    # For the CTS, put --cts PROGRAM and a mustpass list in place of --piglit.
    - agxkit conform --mesa _install --piglit /usr/lib/*/piglit $CASES
        --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" --expect .gitlab-ci/all
        --expect src/asahi/ci/asahi-model --captures 10 -o "results/${CI_NODE_INDEX:-1}"
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/*/junit.xml
