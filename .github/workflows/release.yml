# A tag such as v1.2.3 drafts a release. It must match internal/version/version.go.
name: release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: actions/setup-go@v7
        # The wheels' tags promise macOS 12, which Go 1.27 drops.
        with: {go-version: 1.26.x, check-latest: true, cache: false}
      - uses: actions/setup-python@v7
        with: {python-version: "3.12"}
      - run: go run ./cmd/internal/release -wheels -version "$GITHUB_REF_NAME"
      - name: Try the wheel
        run: |
          pip install dist/*manylinux*x86_64.whl
          fumble profile --example pipeline --trials 20
      - uses: actions/upload-artifact@v7
        with: {name: dist, path: dist}
  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with: {name: dist, path: dist}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
