# Copy to .github/workflows/, and set the repository variable WARPCHECK_GIT to warpcheck's git URL.
# To run kernels on a GPU, also set WARPCHECK_GPU_RUNNER to the label of a self-hosted runner.
name: GPU conformance
on: [push, pull_request]
permissions:
  contents: read

env:
  # Where `warpcheck init` writes in a crate. Without this folder, the suite is the whole repository.
  SUITE: tests/gpu

jobs:
  build:
    runs-on: ubuntu-24.04
    # Debian 12, the oldest system that the binary must run on.
    container: rust:1-bookworm
    steps:
      - run: cargo install --locked --root . --git "$WARPCHECK_GIT" warpcheck
        env:
          WARPCHECK_GIT: ${{ vars.WARPCHECK_GIT }}
      - uses: actions/upload-artifact@v7
        with:
          name: warpcheck
          path: bin/warpcheck

  test:
    needs: build
    runs-on: ubuntu-24.04
    # Its own archive has all three versions of LLVM.
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        llvm: [14, 19, 22]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: warpcheck
      - name: Install compilers and validators
        run: |
          apt-get update
          apt-get install -y --no-install-recommends clang-${{ matrix.llvm }} llvm-${{ matrix.llvm }} \
            libclc-19 llvm-spirv-14 spirv-tools python3-pip
          pip install --target /opt/nvcc nvidia-cuda-nvcc-cu12
          echo /opt/nvcc/nvidia/cuda_nvcc/bin >> "$GITHUB_PATH"
          echo CUDA_PATH=/opt/nvcc/nvidia/cuda_nvcc >> "$GITHUB_ENV"
          install warpcheck /usr/local/bin
      - name: Test
        run: |
          test -d "$SUITE" || SUITE=.
          warpcheck run "$SUITE" --llvm ${{ matrix.llvm }} --succinct \
            --junit out/results.xml --html out/results.html --bundle out/device.bundle
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: llvm${{ matrix.llvm }}
          path: out

  gpu:
    needs: test
    # This job runs the branch's kernels on your own machine, so it leaves out pull requests.
    if: github.event_name == 'push' && vars.WARPCHECK_GPU_RUNNER != ''
    runs-on: ${{ vars.WARPCHECK_GPU_RUNNER }}
    strategy:
      fail-fast: false
      matrix:
        llvm: [14, 19, 22]
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: warpcheck
          path: bin
      - uses: actions/download-artifact@v8
        with:
          name: llvm${{ matrix.llvm }}
          path: out
      - name: Replay
        run: |
          chmod +x bin/warpcheck
          bin/warpcheck replay out/device.bundle --device cuda --succinct --junit gpu.xml
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: gpu-llvm${{ matrix.llvm }}
          path: gpu.xml
