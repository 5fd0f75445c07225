# Copy to .github/workflows/. Set the repository variable WARPCHECK_GIT to warpcheck's git URL, and SUITE to your tests.
name: GPU conformance
on: [push, pull_request]
permissions:
  contents: read

env:
  SUITE: tests/gpu

jobs:
  build:
    # The oldest system that the binary must run on.
    runs-on: ubuntu-22.04
    steps:
      - run: cargo install --locked --root . --git "$WARPCHECK_GIT" warpcheck
        env:
          WARPCHECK_GIT: ${{ vars.WARPCHECK_GIT }}
      - uses: actions/upload-artifact@v4
        with:
          name: warpcheck
          path: bin/warpcheck

  backend:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        backend: [nvptx, amdgpu, spirv]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: warpcheck
      - name: Install compilers and validators
        run: |
          apt-get update
          apt-get install -y --no-install-recommends clang-14 llvm-14 clang-19 llvm-19 clang-22 llvm-22 \
            libclc-19 llvm-spirv-14 spirv-tools python3-pip
          pip install --target /opt/nvcc nvidia-cuda-nvcc-cu12
          echo /opt/nvcc/nvidia/cuda_nvcc/bin >> "$GITHUB_PATH"
          echo CUDA_PATH=/opt/nvcc/nvidia/cuda_nvcc >> "$GITHUB_ENV"
          install warpcheck /usr/local/bin
      - run: >
          warpcheck run "$SUITE" --llvm 14,19,22 --axis backend=${{ matrix.backend }} --succinct
          --junit out/results.xml --html out/results.html --bundle out/device.bundle
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.backend }}
          path: out

  gpu:
    needs: backend
    # This job runs the branch's kernels on your own machine, so it leaves out pull requests.
    if: github.event_name == 'push'
    runs-on: [self-hosted]
    steps:
      - uses: actions/download-artifact@v4
      - run: |
          chmod +x warpcheck/warpcheck
          warpcheck/warpcheck replay nvptx/device.bundle --device cuda --succinct --junit gpu.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gpu
          path: gpu.xml
