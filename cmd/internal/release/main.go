// Command release builds fumble's archives, its wheels and their checksums. Run it from the top of a checkout:
//
//	go run ./cmd/internal/release [-version 1.2.3] [-wheels] [-o dist] [linux/amd64 ...]
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/fumbleprof/fumble/internal/version"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

// stamp is every file's time, so that one commit always gives the same checksums.
var stamp = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func main() {
	number := flag.String("version", version.String(), "the version that the binaries report")
	dir := flag.String("o", "dist", "the folder to write to")
	wheels := flag.Bool("wheels", false, "build each platform's wheel too, with python3 and pip")
	unpacked := flag.Bool("unpacked", false, "write one platform's files and no archive, as python/hatch_build.py needs them")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	if err := release(strings.TrimPrefix(*number, "v"), *dir, *wheels, *unpacked); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(number, dir string, wheels, unpacked bool) error {
	if !regexp.MustCompile(`^\d[\w.+-]*$`).MatchString(number) {
		return fmt.Errorf("%q is not a version; give one such as 1.2.3", number)
	}
	if wheels && number != version.String() {
		return fmt.Errorf("wheels take their version, %s, from internal/version/version.go; set it to %s there", version.String(), number)
	}
	if unpacked && len(platforms) != 1 {
		return errors.New("-unpacked takes one platform")
	}
	if _, err := os.Stat("cmd/fumble"); err != nil {
		return errors.New("run this from the top of a checkout")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums strings.Builder
	keep := func(name string, data []byte) error {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(dir, name))
		return os.WriteFile(filepath.Join(dir, name), data, 0o666)
	}
	for _, platform := range platforms {
		system, arch, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("%q is not a platform; give one such as linux/amd64", platform)
		}
		files, err := contents(number, system, arch)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if unpacked {
			return os.CopyFS(dir, files)
		}
		name, pack := fmt.Sprintf("fumble_%s_%s_%s.tar.gz", number, system, arch), tarball
		if system == "windows" {
			name, pack = strings.TrimSuffix(name, ".tar.gz")+".zip", zipped
		}
		var archive bytes.Buffer
		if err := pack(&archive, files); err != nil {
			return err
		}
		if err := keep(name, archive.Bytes()); err != nil {
			return err
		}
		if wheels {
			if err := wheel(platform, keep); err != nil {
				return fmt.Errorf("the wheel for %s: %w", platform, err)
			}
		}
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), []byte(sums.String()), 0o666)
}

// wheel builds as an install from a clone does, so that there is one way to make a wheel.
func wheel(platform string, keep func(name string, data []byte) error) error {
	scratch, err := os.MkdirTemp("", "fumble-wheel-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	cmd := exec.Command("python3", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, ".")
	cmd.Env, cmd.Stderr = append(os.Environ(), "FUMBLE_PLATFORM="+platform), os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	built, err := os.ReadDir(scratch)
	if len(built) != 1 {
		return errors.Join(err, fmt.Errorf("pip wrote %d files", len(built)))
	}
	data, err := os.ReadFile(filepath.Join(scratch, built[0].Name()))
	if err != nil {
		return err
	}
	return keep(built[0].Name(), data)
}

func tarball(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func zipped(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

// contents builds the binary, and gathers what goes with it.
func contents(number, system, arch string) (fs.FS, error) {
	scratch, err := os.MkdirTemp("", "fumble-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	goTool := func(args ...string) ([]byte, error) {
		cmd := exec.Command("go", append(args, "./cmd/fumble")...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
		return cmd.Output()
	}
	binary := "fumble"
	if system == "windows" {
		binary += ".exe"
	}
	flags := "-s -w -X github.com/fumbleprof/fumble/internal/version.number=" + number
	if _, err := goTool("build", "-trimpath", "-ldflags", flags, "-o", filepath.Join(scratch, binary)); err != nil {
		return nil, err
	}
	modules, err := goTool("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}")
	if err != nil {
		return nil, err
	}
	notices, err := licenses(string(modules))
	if err != nil {
		return nil, err
	}
	program, errProgram := os.ReadFile(filepath.Join(scratch, binary))
	license, errLicense := os.ReadFile("LICENSE")
	files := fstest.MapFS{
		binary:                 {Data: program, Mode: 0o755, ModTime: stamp},
		"LICENSE":              {Data: license, Mode: 0o644, ModTime: stamp},
		"THIRD_PARTY_LICENSES": {Data: notices, Mode: 0o644, ModTime: stamp},
	}
	if readme, err := os.ReadFile("README.md"); err == nil {
		files["README.md"] = &fstest.MapFile{Data: readme, Mode: 0o644, ModTime: stamp}
	}
	return files, errors.Join(errProgram, errLicense)
}

// licenses gathers the notices that the linked modules ask to have shipped. Each line is a module and its folder.
func licenses(modules string) (text []byte, err error) {
	isNotice := regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)`)
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(modules))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !isNotice.MatchString(entry.Name()) {
				continue
			}
			notice, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, entry.Name(), notice)
		}
	}
	return text, nil
}
